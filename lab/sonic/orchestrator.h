#pragma once

#include "weir/agent/switch/pin_table.h"
#include "weir/core/telemetry/fabric_view.h"

namespace weir::lab {

// A lab switch's orchagent: it takes thresholds and pins from CONFIG_DB, and records in ASIC_DB
// those that it has applied. As SONiC's does, it drops a bad row without a word.
class Orchestrator {
 public:
  struct Changes {
    std::vector<std::pair<size_t, Thresholds>> thresholds;        // by FabricView::index
    std::vector<std::pair<FlowKey, std::optional<PortId>>> pins;  // no port: released
  };

  Orchestrator(const FabricView& view, NodeId node, agent::Redis& redis)
      : view_(view), node_(node), redis_(redis) {}

  // Adds what is new since the last call. Throws RunError while Redis is away.
  void follow(Changes& changes);
  // After the databases have been emptied. Its pins go with the next call.
  void forget_thresholds() { queues_.clear(); }

 private:
  struct Queue {
    agent::Hash ramp;  // as in ASIC_DB
    agent::Hash buffer;
  };

  void follow_queues(Changes& changes, std::vector<agent::Redis::Command>& asic);
  void follow_pins(Changes& changes, std::vector<agent::Redis::Command>& asic);
  Thresholds thresholds_of(const Queue& queue, PortId port, ClassId id) const;
  std::optional<PortId> next_hop_of(const agent::PinRule& rule) const;

  const FabricView& view_;
  NodeId node_;
  agent::Redis& redis_;
  std::map<size_t, Queue> queues_;  // by FabricView::index
  std::map<FlowKey, PortId> pins_;
};

}  // namespace weir::lab
