#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir::test {

using Overrides = std::vector<std::string>;

// Two senders of 2 MB each to h0, on a 100G star, under the default policy.
inline constexpr const char* kSmallIncast = R"(topology: {kind: star, hosts: 3}
workloads:
  - {name: incast, kind: incast, receiver: h0, size: 2MB}
)";

inline constexpr const char* kOneFlow = R"(topology: {kind: star, hosts: 2}
workloads:
  - {name: one, kind: flows, flows: [{src: h1, dst: h0, size: 1MB}]}
)";

// Servers of four GPUs in a ring, two on a switch, and one.
inline constexpr const char* kUnequalServers = R"(topology:
  kind: custom
  hosts: 3
  switches: [s]
  links: [[h0, s], [h0, s], [h0, s], [h0, s], [h1, s], [h1, s], [h2, s]]
  fast_domain: {by_host: [{hosts: h0, links: ring}]}
workloads:
  - {kind: all-reduce, size: 500KB}
  - kind: program
    ranks:
      0-2: [{send: +4, size: 50KB}, {collective: all-to-all, size: 70KB}]
      3: [{compute: 20us, stream: cpu}, {collective: all-to-all, size: 70KB}]
      4-6: [{receive: -4}, {collective: all-to-all, size: 70KB}]
)";

inline constexpr const char* kIdleStar = "topology: {kind: star, hosts: 3}";

// The override for a closed form: bare algorithms, on NICs with no costs.
inline constexpr const char* kIdealCalibration = "calibration=ideal";

// The override for a lab that loses a collective's packets. NCCL's own 4.3 s would take it minutes.
inline constexpr const char* kShortTimeout = "transport.timeout=2ms";

// Its errors call it s.yaml.
Scenario scenario_of(const std::string& yaml, const Overrides& overrides = {});

std::filesystem::path source_path(const std::string& relative);
std::filesystem::path binary_path(const std::string& relative);
std::string text_of(const std::filesystem::path& file);
// One of experiments/scenarios.
std::string shipped(const std::string& name);
// One of experiments/suite.
Scenario from_suite(const std::string& name, const Overrides& overrides = {});

}  // namespace weir::test
