#pragma once

#include <map>
#include <unordered_map>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/link_state.h"
#include "weir/core/telemetry/readings.h"

namespace weir {

// Pieces flows and their paths together from sFlow. A switch samples packets as they come in, so
// each sample shows one link of a path, and a path takes some rounds to appear.
class SampledFlows {
 public:
  explicit SampledFlows(const FabricView& view) : view_(view), links_(view.topology()) {}

  // It also learns an address from each sample that comes straight from a host.
  void set_address(uint32_t address, PortId nic) { nics_[address] = nic; }
  // `link` is the port by which the flow left the node before.
  void add(Time now, const FlowReading& reading, PortId link);
  // Adds those that were sampled since the last call. One whose path is not yet known has only the
  // two ends of it.
  void report(Telemetry& telemetry);
  // Nothing once the flow is forgotten.
  std::optional<FlowKey> key_of(QpId id) const;

 private:
  struct Sighting {
    PortId link;
    uint64_t bytes;
    Time last;
  };
  struct Flow {
    QpId id = 0;
    uint8_t dscp = 0;
    uint64_t unreported = 0;  // over all its switches
    Time last_seen{};
    std::vector<Sighting> sightings{};
  };
  struct KeyHash {
    size_t operator()(const FlowKey& key) const {
      return hash_of((uint64_t{key.source} << 32U) | key.destination, key.udp_source_port);
    }
  };

  std::optional<PortId> choose_hop(const Flow& flow, std::span<const PortId> hops) const;
  Path path_of(const Flow& flow, PortId source, PortId destination);

  const FabricView& view_;
  LinkState links_;
  std::unordered_map<uint32_t, PortId> nics_;
  std::unordered_map<FlowKey, Flow, KeyHash> flows_;
  std::unordered_map<QpId, FlowKey> keys_;
  QpId next_id_ = 0;
};

}  // namespace weir
