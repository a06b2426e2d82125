#pragma once

#include <deque>

#include "weir/verbs/device/memory.h"

namespace weir::verbs {

struct ReceiveRequest {
  uint64_t id;
  Segments segments;
};

// A queue pair's own, or a shared one. Its requests throw Refusal.
class ReceiveQueue final : public Object {
 public:
  ReceiveQueue(std::shared_ptr<Domain> domain, Handle handle, uint32_t requests, uint32_t segments);

  void post(const PostReceive& request);
  ibv_srq_attr modify(uint32_t mask, const ibv_srq_attr& wanted);

  std::optional<ReceiveRequest> take();
  const Domain& domain() const { return *domain_; }

 private:
  std::shared_ptr<Domain> domain_;
  Handle handle_;
  ibv_srq_attr attributes_;
  std::deque<ReceiveRequest> requests_;
};

}  // namespace weir::verbs
