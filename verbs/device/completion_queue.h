#pragma once

#include <deque>

#include "weir/verbs/device/context.h"

namespace weir::verbs {

// Its requests throw Refusal.
class CompletionQueue final : public Object {
 public:
  CompletionQueue(Context& owner, Handle handle, std::shared_ptr<Channel> channel,
                  uint32_t entries);

  void resize(uint32_t entries);
  void arm(bool solicited_only);
  PollCq::Reply poll(uint32_t most);
  void release(Time now) override;

  void add(const ibv_wc& completion, Outcome outcome, bool is_solicited);
  void forget_queue_pair(uint32_t number);

  Context& context;

 private:
  enum class Arming : uint8_t { none, for_solicited, for_any };

  Handle handle_;
  std::shared_ptr<Channel> channel_;
  uint32_t capacity_ = 0;
  Arming arming_ = Arming::none;
  bool has_overrun_ = false;
  std::deque<std::pair<ibv_wc, Outcome>> completions_;
};

}  // namespace weir::verbs
