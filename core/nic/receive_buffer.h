#pragma once

#include <functional>

#include "weir/core/engine/timer.h"
#include "weir/core/fifo.h"
#include "weir/core/packet.h"

namespace weir {

// The memory of a NIC whose host takes data more slowly than the link brings it.
class ReceiveBuffer : Immovable {
 public:
  static constexpr Bytes kPauseAt = 256_KB;
  static constexpr Bytes kResumeAt = 128_KB;

  struct Hooks {
    std::function<void(Time now, const Packet& packet)> deliver;
    std::function<void(Time now, bool full)> set_full;
  };

  ReceiveBuffer(Scheduler& scheduler, Bytes headroom, Hooks hooks)
      : headroom_(headroom), hooks_(std::move(hooks)), timer_(scheduler, *this) {}

  // 0: as fast as it comes.
  void set_drain_rate(Time now, Rate rate) {
    rate_ = rate;
    next_at_ = now;
    timer_.expire_by(now);
  }
  bool is_in_use() const { return rate_ != Rate() || !packets_.empty(); }

  // False if there is no room. Only lossless traffic may use the headroom.
  bool take(Time now, const Packet& packet, bool lossless) {
    if (held_ + packet.size() > kPauseAt + (lossless ? headroom_ : 0_B)) return false;
    packets_.push(packet);
    held_ += packet.size();
    if (lossless && held_ >= kPauseAt && !std::exchange(full_, true)) hooks_.set_full(now, true);
    timer_.expire_by(std::max(now, next_at_));
    return true;
  }

  void on_timer(Time now) {
    if (packets_.empty()) return;
    const Packet packet = packets_.pop();
    held_ -= packet.size();
    next_at_ = rate_ == Rate() ? now : now + time_to_send(packet.size() + kPreambleAndGap, rate_);
    if (held_ <= kResumeAt && std::exchange(full_, false)) hooks_.set_full(now, false);
    if (!packets_.empty()) timer_.expire_by(next_at_);
    hooks_.deliver(now, packet);
  }

 private:
  Bytes headroom_;
  Hooks hooks_;
  Timer<ReceiveBuffer> timer_;
  Fifo<Packet> packets_;
  Bytes held_;
  Rate rate_;
  Time next_at_;
  bool full_ = false;
};

}  // namespace weir
