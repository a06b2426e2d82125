#include "weir/core/workload/collectives/training.h"

#include <algorithm>

namespace weir {

WorkloadGraph Training::build() const {
  WorkloadGraph graph;
  std::map<uint32_t, Communicator> communicators;
  for (const Script& script : settings_.scripts) {
    std::vector<Frontier> done;
    std::map<StreamId, Frontier> last;
    for (const Task& task : script.tasks) {
      Frontier& at = last.try_emplace(task.stream, script.ranks.size(), kNoStep).first->second;
      for (const uint32_t earlier : task.after) {
        for (size_t i = 0; i < at.size(); ++i) at[i] = graph.join(at[i], done[earlier][i]);
      }
      if (task.call != kNoCall) {
        const Call& call = settings_.calls[task.call];
        at = call.collective.add_to(
            communicators.try_emplace(call.communicator, graph, settings_.communicator)
                .first->second,
            call.ranks, at);
      }
      for (size_t i = 0; task.call == kNoCall && i < at.size(); ++i) {
        const auto straggler = settings_.slowdowns.find(script.ranks[i]);
        const double slowdown = straggler == settings_.slowdowns.end() ? 1 : straggler->second;
        const StepId step = graph.add_compute(script.ranks[i], task.compute.scaled(slowdown));
        graph.order(std::exchange(at[i], step), step);
      }
      done.push_back(at);
    }
  }
  return graph;
}

PatternSize Training::bounds() const {
  PatternSize size;
  for (const Call& call : settings_.calls)
    size += call.collective.bounds(call.ranks.size(), settings_.communicator);
  return size;
}

PatternTraits Training::traits() const {
  Bytes size;
  Bytes on_the_bus;
  Bytes with_flags;
  Bytes window;
  bool in_network = false;
  double computing = 0;
  for (const Task& task : settings_.scripts.front().tasks) {
    computing += task.compute.over(1_s);
    if (task.call == kNoCall) continue;
    const CollectiveCall& call = settings_.calls[task.call].collective;
    size += call.size;
    window = std::max(window, call.window_of_flow(settings_.communicator));
    in_network |= call.is_in_network();
    const Bytes on_bus = call.size.scaled(call.bus_factor());
    on_the_bus += on_bus;
    with_flags += on_bus.scaled(call.wire_ratio());
  }
  double slowest = 1;
  for (const auto& [rank, slowdown] : settings_.slowdowns) slowest = std::max(slowest, slowdown);
  return {.size = size,
          .bus_factor = on_the_bus.over(size),
          .jitter = settings_.jitter,
          .reduces_in_network = in_network,
          .waiting_seconds = computing * slowest * (1 + settings_.jitter / 2),
          .window = window,
          .timeout = settings_.communicator.timeout,
          .wire_ratio = on_the_bus > 0_B ? with_flags.over(on_the_bus) : 1};
}

}  // namespace weir
