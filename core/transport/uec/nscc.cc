#include "weir/core/transport/uec/nscc.h"

#include <algorithm>

namespace weir {
namespace {

constexpr Time kReferenceRoundTrip = 12_us;
constexpr Bytes kReferenceBdp = bytes_sent_in(kReferenceRoundTrip, 100_Gbps);
constexpr double kLargestWindowInBdps = 1.5;
// In packets a round trip, on the reference fabric.
constexpr double kFairIncrease = 5;
constexpr double kProportionalIncrease = 4;  // at a delay of the reference round trip below target
constexpr double kSteadyIncrease = 0.15;
constexpr double kRacingIncrease = 0.25;  // of what is acknowledged
constexpr Time kNoDelay = 1_us;
constexpr double kPacketsBetweenIncreases = 8;
constexpr double kDecreaseGain = 0.8;
constexpr double kDeepestDecrease = 0.5;
constexpr double kDelayGain = 0.0125;
// Quick adaptation needs a loss, or this many times the target delay; and a period in which less
// than this share of the largest window got through.
constexpr int64_t kHopelessDelay = 4;
constexpr double kHopelessShare = 1.0 / 8;

}  // namespace

Nscc::Nscc(const TransportSettings& settings, Rate line_rate)
    : settings_(settings.uec),
      line_rate_(line_rate),
      frame_(settings.largest_frame().over(1_B)),
      payload_(settings.mtu.over(1_B)),
      scale_(bytes_sent_in(settings_.base_round_trip, line_rate).over(kReferenceBdp)),
      base_round_trip_(settings_.base_round_trip),
      window_(largest_window()) {}

double Nscc::largest_window() const {
  return std::max(frame_,
                  kLargestWindowInBdps * bytes_sent_in(base_round_trip_, line_rate_).over(1_B));
}

void Nscc::set_window(double window) { window_ = std::clamp(window, frame_, largest_window()); }

void Nscc::average_in(Time delay) { average_delay_ += (delay - average_delay_).scaled(kDelayGain); }

Time Nscc::measure_delay(const Ack& ack) {
  if (!ack.round_trip) return average_delay_;
  base_round_trip_ = std::min(base_round_trip_, *ack.round_trip);
  const Time delay = *ack.round_trip - base_round_trip_;
  // A late packet with no mark met a queue that has since gone.
  average_in(!ack.is_marked && delay > settings_.target_delay ? base_round_trip_ / 4 : delay);
  return delay;
}

void Nscc::on_ack(Time now, const Ack& ack, Bytes in_flight) {
  const double acknowledged = ack.acknowledged.over(1_B);
  achieved_in_period_ += acknowledged;
  acknowledged_since_increase_ += acknowledged;
  to_ignore_ -= acknowledged;
  const Time delay = measure_delay(ack);
  if (adapts_quickly(now, ack.is_marked, delay, in_flight)) return;

  // A mark below the target only steers the next packets elsewhere.
  const bool is_late = delay >= settings_.target_delay;
  if (ack.is_marked) {
    if (is_late) decrease(now);
  } else if (is_late) {
    earned_ += kFairIncrease * payload_ * scale_ * acknowledged;
  } else {
    increase_below_target(acknowledged, delay);
  }
  set_window(window_);
  apply_increases(now);
}

void Nscc::on_trim(Time now, Bytes size, Bytes in_flight) {
  to_ignore_ -= size.over(1_B);
  average_in(settings_.base_round_trip);  // which is what a full queue takes
  has_lost_ = true;
  if (!adapts_quickly(now, true, Time(), in_flight)) set_window(window_ - size.over(1_B));
}

void Nscc::on_timeout(Bytes size) { set_window(window_ - size.over(1_B)); }

// Under heavy incast the window drops straight to what got through. The marks on what was in flight
// then are old news.
bool Nscc::adapts_quickly(Time now, bool is_marked, Time delay, Bytes in_flight) {
  bool has_acted = is_marked && to_ignore_ > 0;
  if (!has_acted && (!period_end_ || now > *period_end_)) {
    has_acted = period_end_ && (has_lost_ || delay > settings_.target_delay * kHopelessDelay) &&
                achieved_in_period_ < largest_window() * kHopelessShare;
    if (has_acted) {
      set_window(achieved_in_period_);
      to_ignore_ = in_flight.over(1_B);
      has_lost_ = false;
    }
    achieved_in_period_ = 0;
    period_end_ = now + base_round_trip_ + settings_.target_delay;
  }
  if (has_acted) earned_ = acknowledged_since_increase_ = 0;
  return has_acted;
}

void Nscc::increase_below_target(double acknowledged, Time delay) {
  acknowledged_without_delay_ = delay < kNoDelay ? acknowledged_without_delay_ + acknowledged : 0;
  is_racing_ = delay < kNoDelay && (is_racing_ || acknowledged_without_delay_ > window_);
  if (is_racing_) {
    window_ += kRacingIncrease * scale_ * acknowledged;
  } else {
    earned_ += kProportionalIncrease * payload_ * scale_ * acknowledged *
               (settings_.target_delay - delay).over(kReferenceRoundTrip);
  }
}

void Nscc::decrease(Time now) {
  is_racing_ = false;
  acknowledged_without_delay_ = 0;
  const Time excess = average_delay_ - settings_.target_delay;
  if (excess <= Time() || now - last_decrease_ <= base_round_trip_) return;
  window_ *= std::max(kDeepestDecrease, 1 - kDecreaseGain * excess.over(average_delay_));
  last_decrease_ = now;
}

void Nscc::apply_increases(Time now) {
  const bool is_new_round = now - last_increase_ > settings_.base_round_trip;
  if (!is_new_round && acknowledged_since_increase_ <= kPacketsBetweenIncreases * frame_) return;
  set_window(window_ + earned_ / window_ +
             (is_new_round ? kSteadyIncrease * payload_ * scale_ : 0));
  if (is_new_round) last_increase_ = now;
  earned_ = acknowledged_since_increase_ = 0;
}

}  // namespace weir
