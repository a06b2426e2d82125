#include "weir/core/workload/collectives/training.h"

#include <algorithm>
#include <tuple>

#include "weir/core/workload/collectives/script_check.h"
#include "weir/core/workload/collectives/script_planning.h"

namespace weir {
namespace {

// What each rank of a script moves in an iteration.
struct Volume {
  Bytes size;
  Bytes on_the_bus;
  Bytes with_flags;

  void add(const CollectiveCall& call, uint32_t times) {
    const Bytes on_bus = call.size.scaled(call.bus_factor());
    size += call.size * times;
    on_the_bus += on_bus * times;
    with_flags += on_bus.scaled(call.wire_ratio()) * times;
  }
};

// A link carries both ways at once, so of a rank's sends and receives only the greater count.
Volume busiest_volume(const ScriptPlan& plan, const std::vector<Training::Call>& calls) {
  Volume busiest;
  for (const ScriptPlan::Actor& actor : plan.actors) {
    Volume outward;
    Volume inward;
    for (const uint32_t seat : actor.seats) {
      const ScriptPlan::Call& call = plan.call_of(seat);
      const bool is_first = seat == plan.groups[plan.seats[seat].group].first_seat;
      const CollectiveCall& collective = calls[call.origin].collective;
      if (!call.is_send || is_first) outward.add(collective, plan.seats[seat].times);
      if (!call.is_send || !is_first) inward.add(collective, plan.seats[seat].times);
    }
    for (const Volume& way : {outward, inward}) {
      if (way.on_the_bus > busiest.on_the_bus) busiest = way;
    }
  }
  return busiest;
}

}  // namespace

Training::Training(Settings settings)
    : settings_(std::move(settings)),
      plan_(std::make_shared<const ScriptPlan>(plan_scripts(settings_))) {}

WorkloadGraph Training::build() const {
  WorkloadGraph graph;
  graph.follow(plan_);
  std::map<uint32_t, Communicator> communicators;
  for (const ScriptPlan::Call& call : plan_->calls) {
    std::vector<RankId> ranks;
    ranks.reserve(call.end_of_seats - call.first_seat);
    for (uint32_t seat = call.first_seat; seat < call.end_of_seats; ++seat)
      ranks.push_back(plan_->seats[seat].rank);
    CollectiveCall collective = settings_.calls[call.origin].collective;
    collective.stride = 1;  // as the seats are
    Communicator& communicator =
        communicators.try_emplace(call.communicator, graph, settings_.communicator).first->second;
    const Frontier entries = graph.add_entries(ranks);
    graph.add_exits(collective.add_to(communicator, ranks, entries));
  }
  // An iteration ends with something, if only this.
  if (std::ranges::all_of(plan_->scripts, [](const auto& script) { return script.tasks.empty(); }))
    graph.add_delay(Time());
  graph.seal();
  return graph;
}

PatternSize Training::bounds() const {
  struct Pipes {
    double for_each_rank = 0;
    double ranks = 0;
  };
  // Calls that agree in all of these use the same connections, or the first few channels of them.
  using Wiring = std::tuple<uint32_t, std::string_view, uint32_t, uint32_t, uint32_t,
                            const std::vector<RankId>&>;
  std::map<Wiring, Pipes> shared;
  PatternSize size;
  for (const ScriptPlan::Call& planned : plan_->calls) {
    const Call& call = settings_.calls[planned.origin];
    const CollectiveCall& collective = call.collective;
    const PatternSize each = collective.bounds(1, settings_.communicator);
    const double ranks = planned.end_of_seats - planned.first_seat;
    size.uses += each.uses * ranks;
    for (uint32_t seat = planned.first_seat; seat < planned.end_of_seats; ++seat)
      size.bytes += each.bytes * plan_->seats[seat].times;
    Pipes& pipes =
        shared[{call.communicator,
                collective.is_made_of_sends() ? collective.kind->name : collective.kind->algorithm,
                collective.group_size, collective.stride, collective.local_size, call.ranks}];
    pipes = {std::max(pipes.for_each_rank, each.connections),
             std::min(pipes.ranks + ranks, static_cast<double>(call.ranks.size()))};
  }
  for (const auto& [wiring, pipes] : shared) size.connections += pipes.for_each_rank * pipes.ranks;
  return size;
}

PatternTraits Training::traits() const {
  const Volume volume = busiest_volume(*plan_, settings_.calls);
  Bytes window;
  bool in_network = false;
  for (const ScriptPlan::Call& call : plan_->calls) {
    const CollectiveCall& collective = settings_.calls[call.origin].collective;
    window = std::max(window, collective.window_of_flow(settings_.communicator));
    in_network |= collective.is_in_network();
  }
  double computing = 0;
  for (const ScriptPlan::Actor& actor : plan_->actors)
    computing = std::max(computing, plan_->scripts[actor.script].compute_seconds * actor.slowdown);
  return {.size = volume.size,
          .bus_factor = volume.on_the_bus.over(volume.size),
          .jitter = settings_.jitter,
          .reduces_in_network = in_network,
          .waiting_seconds = computing * (1 + settings_.jitter / 2),
          .window = window,
          .timeout = settings_.communicator.timeout,
          .wire_ratio = volume.on_the_bus > 0_B ? volume.with_flags.over(volume.on_the_bus) : 1};
}

std::optional<std::string> Training::find_deadlock(const RankNamer& name_of) const {
  std::optional<ScriptFault> fault = check_scripts(*plan_, name_of);
  if (!fault) return std::nullopt;
  return std::move(fault->sentence);
}

}  // namespace weir
