// Jobs written directly as scripts, for what no scenario's keys can say.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/core/workload/collectives/planning.h"
#include "weir/core/workload/collectives/training.h"

namespace weir::test {

// Its ranks are one group, and it is bare.
inline Training::Call call_among(std::vector<RankId> ranks, std::string_view kind, Bytes size,
                                 uint32_t communicator = 0,
                                 Parallelism parallelism = Parallelism::other) {
  CollectiveCall call{kind == "send" ? &send_kind() : usual_algorithms(kind).front(), size,
                      static_cast<uint32_t>(ranks.size())};
  plan_bare_call(call, 1, CommunicatorSettings().window);
  return {std::move(call), std::move(ranks), communicator, parallelism};
}

inline Task computing(Time duration, std::vector<uint32_t> after = {}) {
  return {.compute = duration, .after = std::move(after)};
}

inline Task calling(CallId call, StreamId stream = kComputeStream,
                    std::vector<uint32_t> after = {}) {
  return {.stream = stream, .call = call, .after = std::move(after)};
}

// The job becomes the scenario's last workload, and its calls are run as its calibration says.
inline Scenario with_job(Scenario scenario, Training::Settings job, uint32_t iterations = 1) {
  const Topology& topology = scenario.topology;
  job.communicator.calibration = scenario.calibration;
  job.communicator.ranks = topology.ranks();
  for (auto& [call, ranks, communicator, parallelism, tag] : job.calls) {
    if (!scenario.calibration) break;
    call.shape = shape_of(call, ranks, topology.ranks());
    call.shape.nic_rate = topology.port(topology.nics_of(0).front()).link.rate;
    plan_as_nccl(call, {{call.kind}}, *scenario.calibration, job.communicator.window);
  }
  scenario.workloads.back() = {.name = "job",
                               .pattern = std::make_shared<Training>(std::move(job)),
                               .iterations = iterations};
  return scenario;
}

}  // namespace weir::test
