#include "weir/core/workload/call_skipper.h"

#include <algorithm>
#include <unordered_set>

namespace weir {

CallSkipper::CallSkipper(const WorkloadGraph& graph, std::span<const QueuePairSpec> queue_pairs,
                         QpId first_qp, const Topology& topology, Time from)
    : plan_(*graph.scripts()),
      from_(from),
      groups_(plan_.groups.size()),
      times_(plan_.seats.size()),
      overlaps_before_(plan_.seats.size()),
      ranks_(plan_.actors.size()) {
  for (const Step& step : graph.steps()) {
    GroupState& group = groups_[step.group];
    if (step.kind != Step::Kind::entry && step.kind != Step::Kind::exit) group.runs += step.count;
    if (step.kind != Step::Kind::transfer) continue;
    const bool is_local = queue_pairs[first_qp + step.subject].within_host;
    group.uses_domain |= is_local;
    group.is_skippable &= is_local;
    if (group.is_skippable && step.record != kNoFlow)
      group.flows.emplace_back(step.record, graph.size_of_pass(step));
  }
  // Nothing tells when another workload uses a GPU's links.
  std::unordered_set<RankId> shared;
  for (const auto& others : {queue_pairs.first(first_qp),
                             queue_pairs.subspan(first_qp + 2 * graph.connections().size())}) {
    for (const QueuePairSpec& spec : others) {
      if (spec.within_host) shared.insert(spec.rank);
    }
  }
  for (uint32_t seat = 0; seat < plan_.seats.size(); ++seat) {
    GroupState& group = groups_[plan_.seats[seat].group];
    group.is_skippable &= group.uses_domain && plan_.call_of(seat).is_barrier &&
                          !shared.contains(plan_.seats[seat].rank);
  }
  for (uint32_t id = 0; id < groups_.size(); ++id) {
    const ScriptPlan::Group& members = plan_.groups[id];
    if (!groups_[id].is_skippable || members.times != 1) continue;
    const NodeId host = topology.host_of(plan_.seats[members.first_seat].rank);
    std::vector<uint32_t> gpus;
    for (uint32_t seat = members.first_seat; seat < members.end_of_seats; ++seat)
      gpus.push_back(topology.ranks().place_in_host(plan_.seats[seat].rank));
    std::vector<uint32_t>& alike = alike_[{members.call, &topology.gpu_wiring(host), gpus}];
    alike.push_back(id);
    groups_[id].alike = &alike;
  }
}

bool CallSkipper::may_skip(Time elapsed, uint32_t seat) {
  const GroupState& group = groups_[plan_.seats[seat].group];
  const RankState& rank = rank_at(seat);
  const double seconds =
      elapsed.over(1_s) + plan_.script_of(plan_.seats[seat].actor).compute_seconds;
  return !group.learnt.is_empty() && rank.calls == 0 &&
         (rank.doubt + group.learnt.longest()).over(1_s) <= kTolerance * seconds;
}

void CallSkipper::take_links(Time now, uint32_t seat) {
  RankState& rank = rank_at(seat);
  overlaps_before_[seat] = rank.overlaps;
  if (rank.calls++ == 0) return;
  ++rank.overlaps;
  rank.doubt += std::max(Time(), std::exchange(rank.skips_until, Time()) - now);
}

CallSkipper::Verdict CallSkipper::enter(Time now, Time elapsed, uint32_t seat) {
  const ScriptPlan::Group& members = plan_.groups[plan_.seats[seat].group];
  GroupState& group = groups_[plan_.seats[seat].group];
  if (!group.is_skippable) {
    if (group.uses_domain) take_links(now, seat);
    return Verdict::run;
  }
  if (group.entered == 0) {
    group.is_held = now >= from_ && !group.learnt.wants_sample() && may_skip(elapsed, seat);
    group.first_entered_at = now;
    group.has_begun = true;
  }
  if (++group.entered < members.size()) return group.is_held ? Verdict::hold : Verdict::run;

  group.entered = 0;
  group.all_entered_at = now;
  group.is_sample = !group.is_held;
  group.learnt.count_pass(now - group.first_entered_at, group.is_sample);
  group.is_skipped = group.is_held;
  for (uint32_t each = members.first_seat; each < members.end_of_seats; ++each) {
    group.is_skipped = group.is_skipped && may_skip(elapsed, each);
    take_links(now, each);
  }
  if (!group.is_skipped) return group.is_held ? Verdict::run_group : Verdict::run;
  group.learnt.recall(times_of(members));
  for (uint32_t each = members.first_seat; each < members.end_of_seats; ++each)
    rank_at(each).skips_until = now + time_of(each);
  return Verdict::skip_group;
}

bool CallSkipper::leave(Time now, uint32_t seat) {
  GroupState& group = groups_[plan_.seats[seat].group];
  if (!group.uses_domain) return false;
  RankState& rank = rank_at(seat);
  --rank.calls;
  if (!group.is_skippable) return false;
  const ScriptPlan::Group& members = plan_.groups[plan_.seats[seat].group];
  times_[seat] = now - group.all_entered_at;
  group.is_sample &= rank.overlaps == overlaps_before_[seat];
  if (++group.left < members.size()) return false;
  group.left = 0;
  if (group.is_skipped) {
    ++group.skips;
    group.first_skip = std::min(group.first_skip, group.all_entered_at);
    group.last_skip_end = now;
  } else if (group.is_sample) {
    const bool is_first = group.learnt.is_empty();
    group.learnt.add_sample(times_of(members));
    return is_first && group.alike != nullptr;
  }
  return false;
}

void CallSkipper::share(uint32_t group) {
  for (const uint32_t id : *groups_[group].alike) {
    GroupState& other = groups_[id];
    if (!other.has_begun && other.learnt.is_empty()) other.learnt = groups_[group].learnt;
  }
}

std::vector<FlowCredit> CallSkipper::credits() const {
  std::vector<FlowCredit> all;
  for (const GroupState& group : groups_) {
    if (group.skips == 0) continue;
    for (const auto& [flow, size] : group.flows)
      all.push_back({flow, size * group.skips, group.first_skip, group.last_skip_end});
  }
  return all;
}

void CallSkipper::begin_iteration() {
  for (GroupState& group : groups_) {
    group.skips = 0;
    group.first_skip = kNever;
  }
}

}  // namespace weir
