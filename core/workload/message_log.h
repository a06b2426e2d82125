#pragma once

#include <deque>
#include <utility>

#include "weir/core/workload/graph.h"

namespace weir {

// One run of a transfer, or a train of them, from when it is posted until the next on its queue
// pair is acknowledged.
struct LoggedMessage {
  LoggedMessage* next;
  StepId step;
  uint32_t run;
  uint32_t runs;
  Bytes size;
};

// One host's. Its messages never move, since other hosts read them.
class MessagePool {
 public:
  LoggedMessage& take() {
    return free_ == nullptr ? all_.emplace_back() : *std::exchange(free_, free_->next);
  }
  void give_back(LoggedMessage& message) { message.next = std::exchange(free_, &message); }

 private:
  LoggedMessage* free_ = nullptr;
  std::deque<LoggedMessage> all_;
};

// The messages of one queue pair, which are sent, delivered and acknowledged in order. So the log
// tells which step each of those events is about. The receiver's host follows its links too, but
// only to a message that has reached it.
class MessageLog {
 public:
  void post(MessagePool& pool, StepId step, uint32_t run, uint32_t runs, Bytes size) {
    LoggedMessage& message = pool.take() = {nullptr, step, run, runs, size};
    (last_posted_ == nullptr ? first_ : last_posted_->next) = &message;
    last_posted_ = &message;
  }
  const LoggedMessage& note_sent() { return *(last_sent_ = after(last_sent_)); }
  // Null if none is due.
  const LoggedMessage* note_delivered() {
    LoggedMessage* const message = after(last_delivered_);
    if (message != nullptr) last_delivered_ = message;
    return message;
  }
  // This one has been delivered, so nobody needs the link from the one before it.
  const LoggedMessage& note_acknowledged(MessagePool& pool) {
    LoggedMessage* const earlier = std::exchange(last_acknowledged_, after(last_acknowledged_));
    if (earlier != nullptr) pool.give_back(*earlier);
    return *last_acknowledged_;
  }

  const LoggedMessage* first_unacknowledged() const { return after(last_acknowledged_); }
  const LoggedMessage* first_undelivered() const { return after(last_delivered_); }

 private:
  LoggedMessage* after(const LoggedMessage* message) const {
    return message == nullptr ? first_ : message->next;
  }

  LoggedMessage* first_ = nullptr;
  LoggedMessage* last_posted_ = nullptr;
  LoggedMessage* last_sent_ = nullptr;
  LoggedMessage* last_delivered_ = nullptr;
  LoggedMessage* last_acknowledged_ = nullptr;
};

}  // namespace weir
