#include "weir/core/run/chance_trial.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

// The first take a fraction of a second, and the second a few seconds.
constexpr double kFewestTrialPackets = 0.5e6;
constexpr double kMostTrialPackets = 6e6;
// DCQCN's rates have settled this long after a first cut. Packets for a third of it decide little.
constexpr Time kTimeToSettle = 30_ms;
constexpr Time kTrialPeriod = 100_us;

}  // namespace

ChanceTrial::ChanceTrial(const Scenario& scenario, const Fabric& fabric, Scheduler& coordinator,
                         Hooks hooks)
    : scenario_(scenario), fabric_(fabric), timer_(coordinator, *this), hooks_(std::move(hooks)) {
  for (const Fault& fault : scenario.faults) {
    if (fault.kind != Fault::Kind::telemetry) faults_.push_back(fault.at);
  }
  std::ranges::sort(faults_, std::greater<>());
  if (!faults_.empty()) timer_.expire_by(faults_.back());
}

double ChanceTrial::packets_so_far() const {
  return fabric_.transport_counters().received.over(scenario_.transport.mtu);
}

void ChanceTrial::note_chance(Time now) {
  if (!is_open_) return;
  if (first_chance_ == kNever) {
    first_chance_ = now;
    is_open_ = packets_so_far() <= kMostTrialPackets;
  }
  last_chance_ = now;
  timer_.expire_by(now + kTrialPeriod);
}

void ChanceTrial::note_obstacle(Time now) {
  if (is_open_ && packets_so_far() <= kMostTrialPackets) decide(now, kNever);
  is_open_ = false;
}

void ChanceTrial::on_timer(Time now) {
  for (; !faults_.empty() && faults_.back() <= now; faults_.pop_back()) {
    if (packets_so_far() > kMostTrialPackets) continue;
    note_chance(now);
    wanted_ = std::max(wanted_.value_or(Time()), now + kTimeToSettle);
  }
  if (!is_open_) return;
  const double packets = packets_so_far();
  const bool is_cheap = packets <= kMostTrialPackets;
  if (packets >= kFewestTrialPackets) enough_at_ = std::min(enough_at_, now);
  if (!has_seen_enough_ && (!is_cheap || (enough_at_ != kNever && hooks_.has_iterated()))) {
    has_seen_enough_ = true;
    if (is_cheap || now - first_chance_ >= kTimeToSettle / 3) {
      wanted_ = std::max(
          {wanted_.value_or(Time()), enough_at_, std::min(now, last_chance_ + kTimeToSettle)});
    }
  }
  // Chance also decides what a fault loses, so the trial waits for any that packets could reach.
  if (is_cheap && (!has_seen_enough_ || !faults_.empty() || wanted_ > now)) {
    // A long wait costs no more than a short one.
    const Time next = now + std::max(kTrialPeriod, (now - last_chance_) / 16);
    return timer_.expire_by(faults_.empty() ? next : std::min(next, faults_.back()));
  }
  if (wanted_) decide(now, std::min(now, *wanted_));
  is_open_ = false;
}

void ChanceTrial::decide(Time now, Time packets_until) {
  verdict_ = packets_until;
  hooks_.end_run(now);
}

std::optional<Time> ChanceTrial::verdict() const {
  if (!is_open_ || first_chance_ == kNever) return verdict_;
  return has_seen_enough_ ? wanted_ : std::max(enough_at_, last_chance_ + kTimeToSettle);
}

}  // namespace weir
