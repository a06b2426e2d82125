#pragma once

#include <map>
#include <optional>

#include "weir/core/config/calibration.h"
#include "weir/core/config/chip.h"
#include "weir/core/config/policy.h"
#include "weir/core/config/switching.h"
#include "weir/core/config/transport.h"
#include "weir/core/topology/topology.h"

namespace weir {

struct SwitchMemory {
  Bytes size = 32_MB;
  std::optional<Bytes> shared_headroom{};  // left out: each ingress has its own
  const Chip* chip = nullptr;              // which sizes `headroom: auto`

  bool operator==(const SwitchMemory&) const = default;
};

// A fabric as it is built and configured. It says nothing of workloads or faults, so it is all that
// a controller may know.
struct FabricConfig {
  Topology topology;
  SwitchMemory memory;
  std::map<NodeId, SwitchMemory> memory_by_switch;  // of those that differ
  TransportSettings transport;
  SwitchingSettings switching;
  Policy policy;
  std::optional<Calibration> calibration;  // nothing: ideal, with no cost of software

  const SwitchMemory& memory_of(NodeId node) const {
    const auto own = memory_by_switch.find(node);
    return own == memory_by_switch.end() ? memory : own->second;
  }
  // Whether a queue pair's packets all take the path that its hash gives.
  bool keeps_paths() const {
    return switching.balancing == LoadBalancing::ecmp && !switching.scheduled &&
           !transport.sprays();
  }
};

}  // namespace weir
