#pragma once

#include "weir/core/telemetry/telemetry.h"
#include "weir/core/topology/fabric_config.h"
#include "weir/core/topology/port_classes.h"

namespace weir {

// A fabric as a controller reads it. The configuration must outlive it.
class FabricView {
 public:
  explicit FabricView(const FabricConfig& fabric);

  const Topology& topology() const { return topology_; }
  const Policy& policy() const { return policy_; }
  const ControllerSettings& settings() const { return policy_.controller; }
  Bytes largest_frame() const { return largest_frame_; }
  // Then all that waits for a port counts as that port's queue, in whichever switch it is.
  bool is_scheduled() const { return is_scheduled_; }

  Rate rate(PortId port) const { return topology_.port(port).link.rate; }
  NodeId owner(PortId port) const { return topology_.port(port).node; }
  bool faces_host(PortId port) const { return topology_.is_nic(far_port(port)); }
  // Or else only its two ends: its packets take many ways, or sFlow has yet to show which.
  bool has_whole_path(const FlowSample& flow) const {
    return flow.path.size() != 2 || topology_.neighbour(flow.source()) == owner(flow.path[1]);
  }
  // Of the switch that has this port.
  Bytes pool(PortId port) const { return pools_[owner(port) - topology_.host_count()]; }

  const TrafficClass& class_of(const QueueSample& queue) const {
    return policy_.classes[queue.traffic_class];
  }
  PfcSettings pfc_of(const QueueSample& queue) const {
    // Tuners ask this of every queue in every round.
    if (policy_.by_port.empty()) return class_of(queue).tuning_at(rate(queue.port)).pfc;
    return class_at(policy_, class_of(queue), topology_, queue.port)
        .tuning_at(rate(queue.port))
        .pfc;
  }
  Thresholds initial_thresholds(PortId port, ClassId id) const {
    return weir::initial_thresholds(policy_, policy_.classes[id], topology_, port);
  }
  // The share of its link that it used.
  double utilisation(const QueueSample& queue) const {
    return time_to_send(queue.sent, rate(queue.port)).over(queue.span);
  }
  // Numbers each class of each port from 0, for tables.
  size_t index(PortId port, ClassId id) const { return size_t{port} * policy_.class_count() + id; }
  size_t index(const QueueSample& queue) const { return index(queue.port, queue.traffic_class); }
  size_t queue_count() const { return index(topology_.port_count(), 0); }
  // "leaf0-h1, class 'training'"
  std::string name_of(PortId port, ClassId id) const;

 private:
  const Topology& topology_;
  const Policy& policy_;
  Bytes largest_frame_;
  bool is_scheduled_;
  std::vector<Bytes> pools_;
};

}  // namespace weir
