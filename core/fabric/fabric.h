#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "weir/core/fabric/backend.h"
#include "weir/core/nic/nic.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/switch/switch_port.h"

namespace weir {

class Aggregation;
class FluidNetwork;

// Every switch, host and queue pair of a scenario, as nodes of a backend's engine. A host may call
// post(), activate() and nic_of() for its own queue pairs. The rest is for the coordinator.
class Fabric : Immovable {
 public:
  Fabric(const Scenario& scenario, const TrafficPlan& plan, const Backend& backend,
         MessageListener& listener);
  ~Fabric();

  void post(Time now, QpId qp, const Message& message);
  // For a spare queue pair, once the plan has its NICs and class. It may have been another before.
  void connect(QpId qp, Transport& transport);
  TransportPlace place_of(QpId qp) const;
  bool is_idle(QpId qp) const;
  // Null unless the backend has a BulkPath.
  FluidNetwork* fluid() const { return fluid_.get(); }
  // Before counters are read: fluid is counted only now and then.
  void catch_up(Time now);
  // By sender: how much has arrived of its next message.
  std::vector<Bytes> partly_delivered(Time now) const;
  // A queue pair is active from when it is given a message until whoever samples it retires it.
  // False if it was already.
  bool activate(QpId qp) { return std::exchange(is_active_[qp], 1) == 0; }
  void retire(QpId qp) { is_active_[qp] = 0; }
  bool is_active(QpId qp) const { return is_active_[qp] != 0; }
  // With the NICs that it now uses.
  QueuePairSpec spec_of(QpId qp) const;
  // It ends early where a switch has no route. Where packets take many paths, it has only the ports
  // that they all take, at the two ends.
  Path path_of(QpId qp);
  void pin(Time now, QpId qp, const Path& path);
  void unpin(Time now, QpId qp, const Path& path);
  void tune(NodeId host, const std::optional<DcqcnTuning>& tuning);
  const std::optional<DcqcnTuning>& tuning_of(NodeId host) const { return tunings_[host]; }
  bool is_routed(PortId port) const { return routing_.is_up(port); }
  // Changes whenever a path may have.
  uint64_t routes_version() const { return routes_version_; }
  // In place of the scenario's own.
  void set_load_balancer(NodeId at, std::unique_ptr<LoadBalancer> balancer);

  Scheduler& scheduler_of(NodeId node) const { return *schedulers_[node]; }
  Port& port(PortId id) const { return *ports_[id]; }
  SwitchPort& switch_port(PortId id) const {
    WEIR_ASSERT(switch_ports_[id] != nullptr);
    return *switch_ports_[id];
  }
  Nic& nic(PortId id) const {
    WEIR_ASSERT(switch_ports_[id] == nullptr);
    return static_cast<Nic&>(*ports_[id]);
  }
  Nic& nic_of(QpId qp) const { return nic(queue_pairs_[qp].nic); }
  std::span<const std::unique_ptr<Host>> hosts() const { return hosts_; }
  size_t queue_pair_count() const { return specs_.size(); }
  // These are of all hosts, or of all switches.
  TransportCounters transport_counters() const;
  DelayHistogram latencies(Priority priority) const;
  uint64_t trims() const;

  // Routes learn that links have failed or come back. A host with spare NICs moves its queue pairs
  // to one that can still reach their peers.
  void reroute(Time now, std::span<const PortId> link_ends, bool up);
  // After a change to the policy that find_fixed_difference() allows. Thresholds and rate control
  // are not the fabric's to take over.
  void follow_policy(Time now);

 private:
  void add_nodes(Engine& engine);
  void add_host(NodeId node, uint64_t seed, const Backend& backend, MessageListener& listener);
  void add_switch(NodeId node, uint64_t seed);
  void create_transports(std::span<const ReductionTreeConfig> trees);
  void attach_fluid(const Backend& backend, uint64_t seed);
  void post_packets(Time now, QpId qp, const Message& message);
  bool connects(PortId from, PortId to);
  std::pair<PortId, PortId> usable_nics(const QueuePairSpec& spec);
  void follow_pins(Time now, const Path& path);
  void move_to_usable_nics(Time now);
  void move(Time now, QpId qp, PortId to, PortId peer);

  const FabricConfig& config_;
  const Topology& topology_;
  std::span<const QueuePairSpec> specs_;
  Routing routing_;
  std::unique_ptr<TransportStore> own_transports_;
  TransportStore& transports_;
  QueuePairTable queue_pairs_;
  GpuLinks gpu_links_;
  std::vector<Scheduler*> schedulers_;  // by node
  std::vector<std::unique_ptr<Host>> hosts_;
  std::deque<Switch> switches_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::vector<SwitchPort*> switch_ports_;  // the same, with null for NICs
  std::unique_ptr<Forwarding> chassis_;
  std::unique_ptr<Aggregation> aggregation_;
  std::vector<std::unique_ptr<Transport>> tree_members_;
  std::unique_ptr<FluidNetwork> fluid_;
  bool keeps_paths_;
  std::vector<uint8_t> is_active_;  // not bits, since hosts on different threads write to them
  uint64_t routes_version_ = 1;
  std::vector<std::optional<DcqcnTuning>> tunings_{topology_.host_count()};
};

}  // namespace weir
