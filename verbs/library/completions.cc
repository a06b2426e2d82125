#include <algorithm>

#include "weir/verbs/library/objects.h"
#include "weir/verbs/library/virtual_time.h"

namespace weir::verbs::library {
namespace {

struct OwnCq {
  ibv_cq cq;
  Listed listed;
  std::atomic<uint32_t> empty_at;  // the program's news, when it was last found empty
};

}  // namespace

int poll_completions(ibv_cq* cq, int most, ibv_wc* completions) {
  auto& own = *reinterpret_cast<OwnCq*>(cq);
  if (program_page() == nullptr) return -EIO;
  join_trap();
  catch_up();
  const uint32_t news = program_page()->news;
  int count = 0;
  while (count < most && own.empty_at != news) {
    PollCq::Reply reply;
    if (const int error = ask(PollCq{cq->handle, static_cast<uint32_t>(most - count)}, reply))
      return count > 0 ? count : -error;
    std::copy_n(reply.completions.begin(), reply.count, completions + count);
    count += static_cast<int>(reply.count);
    if (reply.has_more == 0) own.empty_at = news;
  }
  count > 0 ? note_progress() : note_empty_poll();
  return count;
}

int arm_completions(ibv_cq* cq, int solicited_only) {
  return ask(ArmCq{cq->handle, solicited_only != 0 ? 1U : 0U});
}

extern "C" {

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int comp_vector) {
  Handle handle = 0;
  if (comp_vector != 0) return fail_with<ibv_cq>(EINVAL);
  if (ask(CreateCq{context_of(context).handle, handle_of(channel), static_cast<uint32_t>(cqe)},
          handle) != 0)
    return nullptr;
  OwnCq& own = *allocate<OwnCq>();
  own.cq.context = context;
  own.cq.channel = channel;
  own.cq.cq_context = cq_context;
  own.cq.handle = handle;
  own.cq.cqe = cqe;
  own.empty_at = program_page()->news.load();
  list_object(context, own.listed, handle, &own);
  return &own.cq;
}

int ibv_resize_cq(ibv_cq* cq, int cqe) {
  const int error = ask(ResizeCq{cq->handle, static_cast<uint32_t>(cqe)});
  if (error == 0) cq->cqe = cqe;
  return error;
}

int ibv_destroy_cq(ibv_cq* cq) {
  return destroy_listed(cq->context, reinterpret_cast<OwnCq*>(cq)->listed);
}

}  // extern "C"

}  // namespace weir::verbs::library
