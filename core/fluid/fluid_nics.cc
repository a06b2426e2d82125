#include "weir/core/fluid/fluid_nics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir {
namespace {

// Where many flows share a NIC, one more or less changes little. So it is shared out anew only once
// this part of them have changed, or each has had so many turns.
constexpr size_t kFlowsForEachChange = 8;
constexpr int64_t kTurnsUntilShared = 4;
constexpr int kRoundsOfGpusAndNics = 3;
constexpr double kRounding = 1 + 1e-6;

// A flow that rate control holds back earns nothing for the time that it waits for its NIC. So it
// gets less than its rate, and less than an even share. This is its share of a NIC that is always
// busy, where a flow that is always ready sends one frame in `round`: its gap ends within a frame,
// and then it queues behind the others.
double share_of_busy_nic(double gap, double round) {
  if (gap <= 1) return 1 / round;
  const double period = std::ceil(gap) + round;
  return 1 / (period - round / period);
}

// The same where the NIC has time to spare, and it only waits out a frame of another flow.
double share_of_spare_nic(double gap, double load) {
  return 1 / (gap <= 1 ? gap : gap + std::max(0.0, load - 1 / gap) / 2);
}

}  // namespace

void FluidNics::add_nic(Rate rate, const PacerConfig& pacer, double frame) {
  Nic& nic = nics_.emplace_back(Nic{
      fluid_rate(rate), {}, pacer.scheduling, frame, whole_picoseconds(frame / fluid_rate(rate))});
  for (Priority priority = 0; priority < kPriorities; ++priority)
    nic.caps[priority] =
        pacer.caps[priority] == Rate() ? nic.rate : fluid_rate(pacer.caps[priority]);
}

void FluidNics::plan(Time now, FluidFlow& flow) {
  flow.due = flow.review_at;
  if (flow.rate == 0) return;
  const double left = std::min(flow.segment_ends, flow.review_after) - flow.sent_by(now);
  flow.due = std::min(flow.due, now + whole_picoseconds(std::max(0.0, left) / flow.rate));
}

void FluidNics::find_due(Nic& nic) {
  nic.due = nic.share_by;
  for (const FluidFlow* flow : nic.sending) nic.due = std::min(nic.due, flow->due);
}

void FluidNics::set_rate(Time now, FluidFlow& flow, double rate) {
  if (rate == flow.rate) return;
  flow.sent = flow.sent_by(now);
  flow.counted_at = now;
  gpus_[flow.gpu].used += rate - std::exchange(flow.rate, rate);
  plan(now, flow);
}

double FluidNics::allowed_rate(const FluidFlow& flow) const {
  const Nic& nic = nics_[flow.nic];
  if ((nic.paused & mask_of(flow.priority)) != 0) return 0;
  const double level = nic.levels[flow.priority];
  const double of_nic =
      flow.gap <= 1
          ? level
          : nic.rate * (level == kUnlimited ? share_of_spare_nic(flow.gap, nic.load)
                                            : share_of_busy_nic(flow.gap, nic.rate / level));
  return std::min({flow.pace, of_nic, gpus_[flow.gpu].level});
}

// A newcomer's first packet is behind one more of each other flow's, which leaves it half a frame
// behind an even share. Small as that is, it sets a ring's channels apart step by step, until each
// sends while the others wait for their data.
void FluidNics::wait_for_turn(Time now, Nic& nic, FluidFlow& newcomer) {
  const double lag = std::min(nic.frame, newcomer.segment_ends - newcomer.sent) / 2 /
                     static_cast<double>(nic.sending.size());
  for (FluidFlow* flow : nic.sending) {
    const double gain = std::min(lag, std::max(0.0, flow->segment_ends - flow->sent_by(now)));
    flow->segment_ends -= gain;
    newcomer.segment_ends += gain;
    plan(now, *flow);
  }
}

void FluidNics::start(Time now, FluidFlow& flow) {
  Nic& nic = nics_[flow.nic];
  if (nic.is_busy && nic.paused == 0 && nic.sending.size() < kFlowsForEachChange)
    wait_for_turn(now, nic, flow);
  nic.sending.push_back(&flow);
  plan(now, flow);
  note_change(now, nic);
  if (nic.changes == 0) return;
  set_rate(now, flow, allowed_rate(flow));
  nic.due = std::min(nic.due, flow.due);
}

void FluidNics::stop(Time now, FluidFlow& flow) {
  Nic& nic = nics_[flow.nic];
  if (nic.is_full) nic.was_full_at = now;
  set_rate(now, flow, 0);
  *std::ranges::find(nic.sending, &flow) = nic.sending.back();
  nic.sending.pop_back();
  note_change(now, nic);
}

void FluidNics::follow_pace(Time now, FluidFlow& flow, double earlier_pace, double earlier_gap) {
  Nic& nic = nics_[flow.nic];
  plan(now, flow);
  const bool was_or_is_bound =
      flow.pace != earlier_pace && std::min(flow.pace, earlier_pace) <= flow.rate;
  const bool has_new_gap = nic.levels[flow.priority] == kUnlimited
                               ? flow.gap != earlier_gap
                               : std::ceil(flow.gap) != std::ceil(earlier_gap);
  if (was_or_is_bound || has_new_gap) {
    set_rate(now, flow, allowed_rate(flow));
    note_change(now, nic);
  }
  nic.due = std::min(nic.due, flow.due);
}

void FluidNics::set_paused(Time now, Nic& nic, PriorityMask paused) {
  nic.paused = paused;
  share(now, nic);
}

void FluidNics::note_change(Time now, Nic& nic) {
  if (++nic.changes * kFlowsForEachChange >= nic.sending.size()) return share(now, nic);
  const auto flows = static_cast<int64_t>(nic.sending.size());
  nic.share_by = std::min(nic.share_by, now + nic.turn * flows * kTurnsUntilShared);
  nic.due = std::min(nic.due, nic.share_by);
}

void FluidNics::share(Time now, Nic& nic) {
  if (!is_gpu_bound_) {
    find_levels(nic);
    apply_levels(now, nic);
    if (std::ranges::all_of(gpus_, [](const Gpu& gpu) { return gpu.used <= gpu.rate * kRounding; }))
      return;
  }
  for (Gpu& gpu : gpus_) gpu.sending.clear();
  for (Nic& each : nics_) {
    for (const FluidFlow* flow : each.sending) gpus_[flow->gpu].sending.push_back(flow);
  }
  if (is_gpu_bound_) find_levels(nic);
  for (int round = 0; round < kRoundsOfGpusAndNics; ++round) {
    find_gpu_levels();
    for (Nic& each : nics_) find_levels(each);
  }
  for (Nic& each : nics_) apply_levels(now, each);
}

void FluidNics::find_levels(Nic& nic) const {
  const auto demand_of = [&](const FluidFlow* flow) {
    return std::min(flow->pace, gpus_[flow->gpu].level);
  };
  ByPriority demands{};
  PriorityMask present = 0;
  PriorityMask with_gaps = 0;
  nic.load = 0;
  for (const FluidFlow* flow : nic.sending) {
    if ((nic.paused & mask_of(flow->priority)) == 0) nic.load += demand_of(flow) / nic.rate;
  }
  nic.load = std::min(1.0, nic.load);
  for (const FluidFlow* flow : nic.sending) {
    demands[flow->priority] +=
        std::min(demand_of(flow), nic.rate * share_of_spare_nic(flow->gap, nic.load));
    present |= mask_of(flow->priority);
    if (flow->gap > 1) with_gaps |= mask_of(flow->priority);
  }
  present = without(present, nic.paused);
  ByPriority shares{};
  double wanted = 0;
  nic.is_busy = false;
  for (Priority priority = 0; (present >> priority) != 0; ++priority) {
    if ((present & mask_of(priority)) == 0) continue;
    wanted += shares[priority] = std::min(demands[priority], nic.caps[priority]);
    nic.is_busy |= demands[priority] * kRounding >= nic.caps[priority];
  }
  nic.is_busy |= nic.is_full = wanted * kRounding >= nic.rate;
  if (wanted > nic.rate) shares = divide_among_priorities(nic.rate, shares, nic.scheduling);
  nic.levels.fill(kUnlimited);
  for (Priority priority = 0; (present >> priority) != 0; ++priority) {
    if ((present & mask_of(priority)) == 0 || shares[priority] >= demands[priority]) continue;
    if ((with_gaps & mask_of(priority)) != 0 && shares[priority] > 0) {
      nic.levels[priority] = level_with_gaps(nic, priority, shares[priority]);
      continue;
    }
    nic.levels[priority] = fair_level(shares[priority], nic.sending, [&](const FluidFlow* flow) {
      return flow->priority == priority ? demand_of(flow) : 0;
    });
  }
}

// Finds the round that uses up the share, by Newton's method from below.
double FluidNics::level_with_gaps(const Nic& nic, Priority priority, double share) const {
  constexpr int kMostSteps = 40;
  constexpr double kShortestRound = 0.01;
  constexpr double kCloseEnough = 1e-4;
  const bool has_ready_flow = std::ranges::any_of(nic.sending, [&](const FluidFlow* flow) {
    return flow->priority == priority && flow->gap <= 1;
  });
  double round = has_ready_flow ? 1 : kShortestRound;
  for (int step = 0; step < kMostSteps; ++step) {
    double excess = -share / nic.rate;
    double slope = 0;
    for (const FluidFlow* flow : nic.sending) {
      if (flow->priority != priority) continue;
      const double by_turns = share_of_busy_nic(flow->gap, round);
      const double most = std::min(flow->pace, gpus_[flow->gpu].level) / nic.rate;
      excess += std::min(by_turns, most);
      if (by_turns <= most) slope += by_turns * by_turns;
    }
    if (excess < kCloseEnough * share / nic.rate) break;
    // Flows that are held back by something else give no slope, until the round is long enough.
    const double most_step = std::max(1.0, round);
    round += slope > 0 ? std::min(excess / slope, most_step) : most_step;
  }
  return nic.rate / round;
}

void FluidNics::find_gpu_levels() {
  is_gpu_bound_ = false;
  for (Gpu& gpu : gpus_) {
    gpu.level = kUnlimited;
    gpu.level = fair_level(gpu.rate * kRounding, gpu.sending,
                           [&](const FluidFlow* flow) { return allowed_rate(*flow); });
    is_gpu_bound_ |= gpu.level != kUnlimited;
  }
}

void FluidNics::apply_levels(Time now, Nic& nic) {
  nic.changes = 0;
  nic.share_by = kNever;
  for (FluidFlow* flow : nic.sending) set_rate(now, *flow, allowed_rate(*flow));
  find_due(nic);
}

}  // namespace weir
