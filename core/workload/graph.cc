#include "weir/core/workload/graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "weir/core/assert.h"
#include "weir/core/workload/script_plan.h"

namespace weir {
namespace {

constexpr RankId kNoRank = UINT32_MAX;

// How many of the numbers below `count` leave this remainder.
uint32_t share_of_turns(uint32_t count, uint32_t lanes, uint32_t remainder) {
  return count / lanes + (remainder < count % lanes ? 1 : 0);
}

}  // namespace

QpId WorkloadGraph::connect(RankId from, RankId to, std::optional<uint32_t> nic) {
  connections_.push_back({from, to, nic});
  return static_cast<QpId>(2 * (connections_.size() - 1));
}

std::vector<QpId> WorkloadGraph::add_tree(const std::vector<RankId>& ranks, uint32_t channel,
                                          Bytes switch_memory) {
  ReductionTree& tree = trees_.emplace_back(ReductionTree{{}, switch_memory});
  for (const RankId rank : ranks) tree.members.push_back(connect(rank, rank, channel));
  return tree.members;
}

FlowId WorkloadGraph::add_flow(QpId qp) {
  flows_.push_back({qp, 0_B});
  return static_cast<FlowId>(flows_.size() - 1);
}

StepId WorkloadGraph::add(const Step& step) {
  steps_.push_back(step);
  return static_cast<StepId>(steps_.size() - 1);
}

StepId WorkloadGraph::add_transfer(const Lanes& lanes, Bytes size, uint32_t count) {
  return add(Step{.kind = Step::Kind::transfer,
                  .lanes = static_cast<uint8_t>(lanes.count),
                  .subject = lanes.qp,
                  .amount = size.count(),
                  .record = lanes.flow,
                  .count = count});
}

uint32_t WorkloadGraph::add_series(const SeriesSpec& spec) {
  const auto [known, is_new] =
      known_series_.try_emplace(spec, static_cast<uint32_t>(series_.size()));
  if (is_new) series_.emplace_back(spec);
  return known->second;
}

StepId WorkloadGraph::add_transfer(const Lanes& lanes, const SeriesSpec& spec, uint32_t member) {
  const StepId id = add_transfer(lanes, 0_B, spec.slicing.count());
  steps_[id].series = add_series(spec);
  steps_[id].amount = member;
  return id;
}

StepId WorkloadGraph::add_message(const Lanes& lane, const Message& message) {
  const StepId id = add_transfer(lane, message.size, 1);
  steps_[id].operation = message.operation;
  steps_[id].has_immediate = message.has_immediate;
  return id;
}

StepId WorkloadGraph::add_completion() {
  Step& transfer = steps_.back();
  WEIR_ASSERT(transfer.kind == Step::Kind::transfer && transfer.lanes == 1);
  transfer.has_completion = true;
  return add(Step{.kind = Step::Kind::completion,
                  .subject = rank_of(transfer.subject),
                  .count = transfer.count});
}

StepId WorkloadGraph::add_delay(Time duration) { return add_delay(kNoRank, duration, kNoStep); }

StepId WorkloadGraph::add_delay(RankId rank, Time duration, StepId first, Pace pace,
                                uint32_t count) {
  const StepId delay = add(
      Step{.kind = Step::Kind::delay, .subject = rank, .amount = duration.count(), .count = count});
  order(first, delay, pace);
  return delay;
}

StepId WorkloadGraph::add_frame(RankId rank, Time pause, StepId first, const GuestFrame& frame) {
  const StepId id = add_delay(rank, pause, first);
  steps_[id].kind = Step::Kind::frame;
  steps_[id].record = static_cast<uint32_t>(frames_.size());
  frames_.push_back(frame);
  return id;
}

std::pair<StepId, StepId> WorkloadGraph::add_request() {
  const StepId start =
      add(Step{.kind = Step::Kind::request_start, .subject = kNoRank, .record = requests_});
  return {start,
          add(Step{.kind = Step::Kind::request_end, .subject = kNoRank, .record = requests_++})};
}

std::vector<StepId> WorkloadGraph::add_entries(std::span<const RankId> ranks) {
  std::vector<StepId> entries;
  entries.reserve(ranks.size());
  for (const RankId rank : ranks) {
    entries.push_back(add(Step{.kind = Step::Kind::entry, .subject = rank}));
    seat_steps_.push_back({entries.back(), kNoStep});
  }
  return entries;
}

void WorkloadGraph::add_exits(std::span<const StepId> done) {
  const auto first_seat = static_cast<uint32_t>(seat_steps_.size() - done.size());
  std::unordered_map<RankId, uint32_t> groups;
  for (uint32_t seat = first_seat; seat < seat_steps_.size(); ++seat) {
    SeatSteps& ends = seat_steps_[seat];
    const RankId rank = steps_[ends.entry].subject;
    ends.exit = add(Step{.kind = Step::Kind::exit, .subject = rank, .record = seat});
    order(ends.entry, ends.exit);
    order(done[seat - first_seat], ends.exit);
    groups[rank] = scripts_->seats[seat].group;
  }
  for (Step& step : std::span(steps_).subspan(seat_steps_[first_seat].entry)) {
    step.group = groups.at(first_rank_of(step));
    step.passes = scripts_->groups[step.group].times;
  }
}

void WorkloadGraph::order(StepId first, StepId then, Pace pace) {
  if (first == kNoStep) return;
  edges_.push_back({{first, pace}, then});
  if (steps_[then].subject == kNoRank) steps_[then].subject = last_rank_of(steps_[first]);
}

StepId WorkloadGraph::join(std::span<const StepId> steps, Pace pace, uint32_t count) {
  const StepId earliest = steps.empty() ? kNoStep : std::ranges::min(steps);
  if (std::ranges::all_of(steps, [&](StepId id) { return id == earliest || id == kNoStep; }))
    return earliest;
  const StepId all = add_delay(kNoRank, Time(), kNoStep, pace, count);
  for (const StepId id : steps) order(id, all, pace);
  return all;
}

StepId WorkloadGraph::join_each(std::span<const StepId> steps) {
  return steps.empty() ? kNoStep : join(steps, Pace::behind(0), steps_[steps.front()].count);
}

StepId WorkloadGraph::send(QpId qp, Bytes size, StepId first, RdmaOperation operation) {
  const bool is_read = operation == RdmaOperation::read;
  const Lanes lane{is_read ? far_qp(qp) : qp, add_flow(qp)};
  if (size == 0_B) return kNoStep;
  const StepId transfer = size <= kLargestMessage
                              ? add_transfer(lane, size, 1)
                              : add_transfer(lane, SeriesSpec{{{.size = size}, kLargestMessage}});
  steps_[transfer].operation = operation;
  order(first, transfer);
  return is_read ? add_completion() : transfer;
}

void WorkloadGraph::seal() {
  place_delays();
  list_edges();
  size_flows();
  edges_ = std::vector<Edge>();
}

void WorkloadGraph::merge_laps(StepId writes, Time latency) {
  Step& step = steps_[writes];
  SeriesSpec spec = series_[step.series].spec();
  const uint32_t in_lap = spec.slicing.ring.slices_in_lap();
  const int64_t merged = std::clamp<int64_t>(
      kLargestMessage.count() / 2 / spec.slicing.slice.count(), 1, step.count / in_lap);
  spec.slicing.slice = spec.slicing.slice * merged;
  spec.stage->overhead = spec.stage->overhead * merged;
  spec.stage->then = spec.stage->then * merged + latency * (merged - 1);
  const Bytes before = size_of_pass(step);
  step.series = add_series(spec);
  step.count = spec.slicing.count();
  flows_[step.record].size += (size_of_pass(step) - before) * step.passes;

  // Its receiver grants each slice, and deals with the last one of each lap and of the call.
  const uint32_t whole_laps = step.count / in_lap - 1;
  int64_t end_of_lap = 0;
  for (const StepId id : successors_of(step)) {
    Step& next = steps_[id];
    if (next.kind == Step::Kind::transfer && next.subject == far_qp(step.subject) &&
        next.series == kNoSeries)
      next.count = step.count;
    if (next.kind != Step::Kind::delay) continue;
    if (next.first_paced == next.end_of_dependencies) {
      next.amount += end_of_lap * (merged - 1);
    } else {
      end_of_lap = std::exchange(next.amount, whole_laps > 0 ? next.amount * merged : 0);
      next.count = std::max(1U, whole_laps);
    }
  }
}

// Those that follow a step have its rank already.
void WorkloadGraph::place_delays() {
  for (size_t i = edges_.size(); i-- > 0;) {
    uint32_t& subject = steps_[edges_[i].first].subject;
    if (subject == kNoRank) subject = first_rank_of(steps_[edges_[i].then]);
  }
  for (Step& step : steps_) {
    if (step.subject == kNoRank) step.subject = 0;
  }
}

// Two counting sorts, which are stable.
void WorkloadGraph::list_edges() {
  for (const Edge& edge : edges_) {
    ++steps_[edge.first].end_of_successors;
    ++(edge.pace.stride == 0 ? steps_[edge.then].first_paced
                             : steps_[edge.then].end_of_dependencies);
  }
  uint32_t successors = 0;
  uint32_t dependencies = 0;
  for (Step& step : steps_) {
    step.first_successor = successors;
    successors += std::exchange(step.end_of_successors, successors);
    step.first_dependency = dependencies;
    dependencies += std::exchange(step.first_paced, dependencies);
    dependencies += std::exchange(step.end_of_dependencies, dependencies);
  }
  successors_.resize(successors);
  dependencies_.resize(dependencies);
  for (const Edge& edge : edges_) {
    successors_[steps_[edge.first].end_of_successors++] = edge.then;
    Step& then = steps_[edge.then];
    uint32_t& place = edge.pace.stride == 0 ? then.first_paced : then.end_of_dependencies;
    dependencies_[place++] = {edge.first, edge.pace};
  }
}

// Each transfer takes up the turns of its lanes where the last on those connections left off.
void WorkloadGraph::size_flows() {
  std::unordered_map<QpId, uint8_t> next_lanes;
  for (Step& step : steps_) {
    if (step.kind != Step::Kind::transfer) continue;
    const uint32_t lanes = step.lanes;
    if (lanes > 1) {
      uint8_t& next = next_lanes[step.subject];
      step.first_lane = std::exchange(next, static_cast<uint8_t>((next + step.runs()) % lanes));
    }
    if (step.record == kNoFlow) continue;
    for (const auto& [stretch, size] : stretches_of(step)) {
      for (uint32_t pass = 0; pass < std::min(lanes, step.passes); ++pass) {
        const uint64_t first = step.first_lane + uint64_t{pass} * step.count + stretch.first;
        for (uint32_t i = 0; i < std::min(lanes, stretch.count); ++i) {
          flows_[step.record + (first + uint64_t{i} * stretch.stride) % lanes].size +=
              size * share_of_turns(stretch.count, lanes, i) *
              share_of_turns(step.passes, lanes, pass);
        }
      }
    }
  }
}

std::vector<std::pair<Slicing::Stretch, Bytes>> WorkloadGraph::stretches_of(
    const Step& step) const {
  if (step.series == kNoSeries) return {{{0, 1, step.count}, Bytes(step.amount)}};
  const std::vector<Slicing::Stretch> stretches =
      series_[step.series].slicing().stretches(static_cast<uint32_t>(step.amount));
  std::vector<std::pair<Slicing::Stretch, Bytes>> sized;
  sized.reserve(stretches.size());
  for (const Slicing::Stretch& stretch : stretches)
    sized.emplace_back(stretch, size_of(step, stretch.first));
  return sized;
}

Bytes WorkloadGraph::size_of_pass(const Step& step) const {
  Bytes total;
  for (const auto& [stretch, size] : stretches_of(step)) total += size * stretch.count;
  return total;
}

Portion WorkloadGraph::portion_of(const Step& step, uint32_t run) const {
  if (step.series == kNoSeries) return {};
  return series_[step.series].portion(run, static_cast<uint32_t>(step.amount));
}

}  // namespace weir
