#pragma once

#include <utility>
#include "weir/core/engine/scheduler.h"

namespace weir {

// One direction of a link: packets on their way from one node to another, in order.
class Channel : Immovable {
 public:
  explicit Channel(Scheduler& sender) : sender_(sender) {}

  // No packet will take less than `delay`, which the engine may then look ahead.
  void connect(Scheduler& receiver, uint32_t port, Time delay);

  void send(Time arrival, const Packet& packet) {
    sender_.admit(arrival);
    auto* const sent = sender_.worker_->cells.make<Scheduler::InFlight>(nullptr, kNever, packet);
    if (last_ == nullptr) {
      first_ = sent;
      first_at_ = arrival;
      next_loaded_ = std::exchange(sender_.loaded_channels_, this);
    } else {
      last_->next = sent;
      last_->next_at = arrival;
    }
    last_ = sent;
  }

 private:
  friend Scheduler;

  Scheduler& sender_;
  // Those that have not been posted to the receiver.
  Scheduler::InFlight* last_ = nullptr;
  Scheduler::InFlight* first_ = nullptr;
  Time first_at_;
  Channel* next_loaded_ = nullptr;
  Scheduler* receiver_ = nullptr;
  uint32_t port_ = 0;
};

}  // namespace weir
