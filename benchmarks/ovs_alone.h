#pragma once

#include <chrono>

#include "weir/core/scenario/scenario.h"
#include "weir/lab/net/data_path.h"
#include "weir/lab/ovs/rows.h"

namespace weir::bench {

struct OvsSpeed {
  double frames_per_second;
  double busy_share;  // of a core, that OVS used; near 1 if it set the pace
};

// How fast one bridge forwards with no engine, no hosts and one rule a port, while a sender keeps
// every port busy. It keeps its files in `folder`.
OvsSpeed measure_ovs_alone(const std::filesystem::path& folder, lab::OvsDevice::Type type,
                           uint32_t ports, size_t payload_bytes,
                           std::chrono::milliseconds duration);

// The same for the scenario's bridges, on the trunk that a lab has.
OvsSpeed measure_trunk_alone(const std::filesystem::path& folder, const Scenario& scenario,
                             lab::EngineIo io, std::chrono::milliseconds duration);

}  // namespace weir::bench
