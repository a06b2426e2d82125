// What the library keeps beside the structs that programs see.
#pragma once

#include "weir/verbs/library/link.h"

namespace weir::verbs::library {

// An object that events can name. A context has a list of them.
struct Listed {
  Listed* next;
  Handle handle;
  void* object;
  uint32_t unacknowledged;  // events; a futex
};

struct OpenContext {
  Handle handle;
  uint32_t device;
  Listed* listed;
  verbs_context extended;  // which ends in the ibv_context
};

inline OpenContext& context_of(ibv_context* context) {
  return *reinterpret_cast<OpenContext*>(reinterpret_cast<char*>(context) -
                                         offsetof(OpenContext, extended.context));
}

void list_object(ibv_context* context, Listed& entry, Handle handle, void* object);
// Frees it if the device lets it go, once its events have been acknowledged.
int destroy_listed(ibv_context* context, Listed& entry);

// 0 for none.
Handle handle_of(const ibv_comp_channel* channel);
Destination destination_of(const ibv_ah_attr& attributes);

// For a context's table.
int poll_completions(ibv_cq* cq, int most, ibv_wc* completions);
int arm_completions(ibv_cq* cq, int solicited_only);
int post_sends(ibv_qp* qp, ibv_send_wr* requests, ibv_send_wr** refused);
int post_receives(ibv_qp* qp, ibv_recv_wr* requests, ibv_recv_wr** refused);
int post_shared_receives(ibv_srq* srq, ibv_recv_wr* requests, ibv_recv_wr** refused);

}  // namespace weir::verbs::library
