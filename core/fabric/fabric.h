#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "weir/core/nic/fast_domain.h"
#include "weir/core/nic/nic.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/switch/switch.h"

namespace weir {

// Every switch, NIC and queue pair of a scenario, wired to a backend.
class Fabric : Pinned {
 public:
  Fabric(const Scenario& scenario, const TrafficPlan& plan, Backend& backend,
         MessageListener& listener);

  void post(Time now, QpId qp, Bytes message);
  bool is_idle(QpId qp) const { return nics_.queue_pairs[qp].transport->is_idle(); }
  // By sender: how much has arrived of its next message.
  std::vector<Bytes> partly_delivered(Time now) const;
  // A queue pair is active from when it is given a message until whoever samples it retires it.
  void activate(QpId qp);
  void retire(QpId qp) { is_active_[qp] = false; }
  bool is_active(QpId qp) const { return is_active_[qp]; }
  std::vector<QpId> take_newly_active() { return std::exchange(newly_active_, {}); }

  // With the NICs that it now uses.
  QueuePairSpec spec_of(QpId qp) const;
  // It ends early where a switch has no route. Where packets take many paths, it has only the ports
  // that they all take, at the two ends.
  Path path_of(QpId qp);
  void pin(QpId qp, const Path& path);
  bool is_routed(PortId port) const { return routing_.is_up(port); }
  // Changes whenever a path may have.
  uint64_t routes_version() const { return routes_version_; }

  Port& port(PortId id) const { return *ports_[id]; }
  SwitchPort& switch_port(PortId id) const { return static_cast<SwitchPort&>(*ports_[id]); }
  Nic& nic(PortId id) const { return static_cast<Nic&>(*ports_[id]); }
  Nic& nic_of(QpId qp) const { return nic(nics_.queue_pairs[qp].nic); }
  const TransportCounters& transport_counters() const { return transport_context_.counters; }
  const DelayHistogram& latencies(Priority priority) const { return nics_.latencies[priority]; }
  const FastDomain& fast_domain() const { return fast_domain_; }
  size_t queue_pair_count() const { return specs_.size(); }
  uint64_t trims() const;

  // Routes learn that links have failed or come back. A host with spare NICs moves its queue pairs
  // to one that can still reach their peers.
  void reroute(Time now, std::span<const PortId> link_ends, bool up);
  // After a change to the scenario's policy that find_fixed_difference() allows. Thresholds and
  // rate control are not the fabric's to take over.
  void follow_policy(Time now, const Scenario& scenario);

 private:
  void set_up_forwarding(const Scenario& scenario, Scheduler& scheduler);
  void create_transports(const Scenario& scenario, const TrafficPlan& plan, Backend& backend);
  bool connects(PortId from, PortId to);
  std::pair<PortId, PortId> usable_nics(const QueuePairSpec& spec);
  void move(Time now, QpId qp, PortId to, PortId peer);

  const Topology& topology_;
  std::span<const QueuePairSpec> specs_;
  Routing routing_;
  TransportContext transport_context_;
  NicContext nics_;
  FastDomain fast_domain_;
  std::deque<Switch> switches_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::vector<std::unique_ptr<Forwarding>> forwarding_;
  std::vector<std::unique_ptr<Transport>> other_transports_;  // than RC, which `nics_` has
  bool keeps_paths_;
  std::vector<bool> is_active_;
  std::vector<QpId> newly_active_;
  uint64_t routes_version_ = 1;
};

}  // namespace weir
