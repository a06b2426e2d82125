#pragma once

#include "weir/core/topology/fabric_config.h"
#include "weir/formats/dumps/saved_counters.h"

namespace weir::experiments {

// The fabric that some switches' own descriptions add up to. Each queue is a class. A neighbour
// that gave no counters is a host, unless it is known to be a switch.
class ObservedFabric {
 public:
  // They must outlive it.
  explicit ObservedFabric(std::span<const formats::dumps::SavedSwitch> switches);

  const FabricConfig& config() const { return config_; }
  // The switches that were read come first, in their order.
  NodeId node_of(size_t place) const {
    return config_.topology.host_count() + static_cast<NodeId>(place);
  }
  const std::vector<PortId>& ports_of(size_t place) const { return ports_[place]; }
  // Null for a port of a host, or of a switch that was not read.
  const formats::counters::PortDescription* description_of(PortId port) const {
    return descriptions_[port];
  }
  // "leaf0 Ethernet4 (to h1)"
  std::string name_of(PortId port) const;
  // By "Ethernet4", "leaf0:Ethernet4" or "leaf0-h1".
  bool is_called(PortId port, const std::string& name) const;

 private:
  void connect(std::span<const formats::dumps::SavedSwitch> switches, size_t place, size_t own);

  FabricConfig config_;
  std::map<std::string, size_t> places_;
  std::vector<std::vector<PortId>> ports_;
  std::vector<const formats::counters::PortDescription*> descriptions_;  // by port
};

}  // namespace weir::experiments
