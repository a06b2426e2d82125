#include "weir/core/workload/program.h"

#include <algorithm>
#include <map>

namespace weir {

WorkloadGraph Program::build() const {
  WorkloadGraph graph;
  std::map<std::pair<RankId, RankId>, QpId> connections;
  struct Ends {
    StepId may_leave;
    StepId arrived;
  };
  std::vector<Ends> ends;
  for (const FlowSpec& message : messages_) {
    const auto [entry, added] = connections.try_emplace({message.source, message.destination});
    if (added) entry->second = graph.connect(message.source, message.destination);
    const StepId may_leave = graph.add_delay(Time());
    ends.push_back({may_leave, graph.send(entry->second, message.size, may_leave)});
  }
  for (const Script& script : scripts_) {
    StepId last = kNoStep;
    for (const Instruction& instruction : script.instructions) {
      if (instruction.kind == Instruction::Kind::compute) {
        last = graph.add_delay(script.rank, instruction.duration, last);
      } else {
        graph.order(last, ends[instruction.message].may_leave);
        last = ends[instruction.message].arrived;
      }
    }
  }
  graph.seal();
  return graph;
}

PatternSize Program::bounds() const { return FlowList(messages_).bounds(); }

PatternTraits Program::traits() const {
  PatternTraits traits = FlowList(messages_).traits();
  for (const Script& script : scripts_) {
    double computing = 0;
    for (const Instruction& instruction : script.instructions)
      computing += instruction.duration.over(1_s);
    traits.waiting_seconds = std::max(traits.waiting_seconds, computing);
  }
  return traits;
}

}  // namespace weir
