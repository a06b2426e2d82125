#include "weir/experiments/runs/simulator.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/fabric/transport_kinds.h"
#include "weir/os/process.h"

namespace weir::experiments {

using formats::EngineKind;

std::filesystem::path Simulator::program() const {
  return os::own_program(engine == EngineKind::ns3 ? "libexec/weir/weir-ns3"
                                                   : "libexec/weir/weir-sim");
}

std::vector<std::string> Simulator::command(const std::filesystem::path& folder, int cores) const {
  if (engine == EngineKind::ns3) return {program(), folder};
  return {program(), folder, threads ? "exactly" : "up-to",
          std::to_string(threads.value_or(cores))};
}

Simulator simulator_for(const Scenario& scenario, const EngineRequest& request) {
  if (scenario.has_commands()) throw InputError(kCommandsNeedLab);
  const bool wants_threads = request.threads.value_or(1) > 1;
  if (is_built_in(scenario.transport.kind)) {
    if (request.engine == EngineKind::ns3 && wants_threads)
      throw InputError("ns-3 runs on one thread; leave out --threads, or use --engine native");
    if (request.engine == EngineKind::ns3 && scenario.is_fast)
      throw InputError("ns-3 runs every packet; leave out --fast, or use --engine native");
    return {request.engine.value_or(EngineKind::native), request.threads};
  }
  const std::string only_ns3 =
      fmt::format("only ns-3 has transport.kind: {}", name_of(scenario.transport.kind));
  if (request.engine == EngineKind::native) throw InputError(only_ns3 + "; leave out --engine");
  if (wants_threads)
    throw InputError(only_ns3 + ", and it runs on one thread; leave out --threads");
  return {EngineKind::ns3, request.threads};
}

}  // namespace weir::experiments
