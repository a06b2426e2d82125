#include "weir/verbs/device/completion_queue.h"

#include <algorithm>

namespace weir::verbs {

CompletionQueue::CompletionQueue(Context& owner, Handle handle, std::shared_ptr<Channel> channel,
                                 uint32_t entries)
    : context(owner), handle_(handle), channel_(std::move(channel)) {
  resize(entries);
}

void CompletionQueue::resize(uint32_t entries) {
  require(entries > 0 && entries <= kMostCompletions && entries >= completions_.size());
  capacity_ = entries;
}

void CompletionQueue::arm(bool solicited_only) {
  arming_ = std::max(arming_, solicited_only ? Arming::for_solicited : Arming::for_any);
}

PollCq::Reply CompletionQueue::poll(uint32_t most) {
  require(!has_overrun_, EOVERFLOW);
  PollCq::Reply reply{};
  while (!completions_.empty() && reply.count < std::min<size_t>(most, reply.completions.size())) {
    reply.completions[reply.count++] = completions_.front().first;
    context.adapter.observer().polled(context.program.id, completions_.front().second);
    completions_.pop_front();
  }
  reply.has_more = completions_.empty() ? 0 : 1;
  return reply;
}

void CompletionQueue::release(Time /*now*/) {
  if (channel_) channel_->events.withdraw(handle_);
}

void CompletionQueue::add(const ibv_wc& completion, Outcome outcome, bool is_solicited) {
  if (has_overrun_) return;
  if (completions_.size() == capacity_) {
    has_overrun_ = true;
    return context.announce(handle_, IBV_EVENT_CQ_ERR);
  }
  completions_.emplace_back(completion, outcome);
  const bool is_urgent = is_solicited || completion.status != IBV_WC_SUCCESS;
  if (arming_ == Arming::for_any || (arming_ == Arming::for_solicited && is_urgent)) {
    arming_ = Arming::none;
    if (channel_) channel_->events.announce({handle_, 0});
  }
  context.program.stir();
}

void CompletionQueue::forget_queue_pair(uint32_t number) {
  std::erase_if(completions_, [&](const auto& entry) { return entry.first.qp_num == number; });
}

}  // namespace weir::verbs
