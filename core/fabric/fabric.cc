#include "weir/core/fabric/fabric.h"

#include "weir/core/fabric/component_configs.h"
#include "weir/core/fabric/transport_kinds.h"
#include "weir/core/fluid/fluid_network.h"
#include "weir/core/scenario/reduction_trees.h"
#include "weir/core/switch/aggregation.h"
#include "weir/core/switch/scheduled_fabric.h"
#include "weir/core/topology/locality.h"
#include "weir/core/topology/round_trip.h"
#include "weir/core/transport/reduction/reduction_transport.h"

namespace weir {

Fabric::Fabric(const Scenario& scenario, const TrafficPlan& plan, const Backend& backend,
               MessageListener& listener)
    : config_(scenario),
      topology_(scenario.topology),
      specs_(plan.queue_pairs),
      routing_(topology_),
      own_transports_(backend.transports != nullptr
                          ? nullptr
                          : make_transport_store(config_.transport.kind, specs_.size())),
      transports_(own_transports_ ? *own_transports_ : *backend.transports),
      queue_pairs_(specs_.size(), transports_),
      gpu_links_(topology_, config_.transport.framing, config_.transport.largest_frame(), specs_),
      schedulers_(topology_.node_count()),
      ports_(topology_.port_count()),
      switch_ports_(topology_.port_count()),
      keeps_paths_(scenario.keeps_paths()),
      is_active_(specs_.size()) {
  if (backend.bulk_path != nullptr) {
    fluid_ = std::make_unique<FluidNetwork>(
        FabricParts{config_, specs_, queue_pairs_, routing_, ports_, switch_ports_}, listener,
        [this](Time now, QpId qp, Bytes message) { post_packets(now, qp, {message}); });
  }
  add_nodes(backend.engine);
  for (NodeId node = 0; node < topology_.node_count(); ++node) {
    topology_.is_host(node) ? add_host(node, scenario.seed, backend, listener)
                            : add_switch(node, scenario.seed);
  }
  for (PortId id = 0; id < topology_.port_count(); ++id) port(id).connect(port(far_port(id)));
  if (const std::optional<ScheduledSettings>& scheduled = config_.switching.scheduled) {
    chassis_ = std::make_unique<ScheduledFabric>(
        *scheduled, longest_round_trip(topology_, config_.transport), switches_);
  }
  const std::vector<ReductionTreeConfig> trees = configure_trees(scenario, plan);
  if (!trees.empty())
    aggregation_ = std::make_unique<Aggregation>(trees, specs_.size() / 2, switches_);
  create_transports(trees);
  if (fluid_) attach_fluid(backend, scenario.seed);
}

void Fabric::attach_fluid(const Backend& backend, uint64_t seed) {
  std::vector<PacerConfig> pacers(topology_.port_count());
  for (PortId id = 0; id < topology_.port_count(); ++id) {
    if (!topology_.is_nic(id)) continue;
    pacers[id] = configure_pacer(config_, id);
    nic(id).on_pace_change([this](Time now, QpId qp) { fluid_->follow_pace(now, qp); });
  }
  fluid_->attach(hosts_, pacers, *backend.bulk_path, seed, backend.engine.coordinator());
}

Fabric::~Fabric() = default;

void Fabric::add_nodes(Engine& engine) {
  // Scheduled switches share their queues and buffers, so together they are one node.
  Scheduler* const chassis =
      config_.switching.scheduled
          ? &engine.add_node(static_cast<uint32_t>(topology_.switch_ports().size()))
          : nullptr;
  for (const NodeId node : in_order_of_locality(topology_)) {
    schedulers_[node] =
        chassis != nullptr && !topology_.is_host(node)
            ? chassis
            : &engine.add_node(static_cast<uint32_t>(topology_.node(node).ports.size()));
  }
}

void Fabric::add_host(NodeId node, uint64_t seed, const Backend& backend,
                      MessageListener& listener) {
  Scheduler& scheduler = scheduler_of(node);
  Host& host =
      *hosts_.emplace_back(new Host{{config_.transport, scheduler, fluid_ ? *fluid_ : listener, {}},
                                    queue_pairs_,
                                    gpu_links_,
                                    {topology_, node, scheduler, listener}});
  for (const PortId id : topology_.node(node).ports)
    ports_[id] =
        std::make_unique<Nic>(configure_nic(config_, id, seed), host, backend.host_path(id));
}

void Fabric::add_switch(NodeId node, uint64_t seed) {
  Switch& added = switches_.emplace_back(configure_switch(config_, node, seed), scheduler_of(node),
                                         routing_, switch_ports_);
  for (const PortId id : topology_.node(node).ports) {
    auto made = std::make_unique<SwitchPort>(configure_port(config_, id, seed),
                                             configure_lanes(config_, id), added);
    switch_ports_[id] = made.get();
    ports_[id] = std::move(made);
  }
}

TransportPlace Fabric::place_of(QpId qp) const {
  const PortInfo& at = topology_.port(specs_[qp].nic);
  return {qp, specs_[qp], at.link.rate, hosts_[at.node]->transport, nic(specs_[qp].nic)};
}

void Fabric::connect(QpId qp, Transport& transport) {
  nic_of(qp).evict(qp);
  QueuePair& pair = queue_pairs_[qp] = {};
  pair.transport = &transport;
  pair.priority = config_.policy.classes[specs_[qp].traffic_class].priority;
  pair.nic = specs_[qp].nic;
  ++routes_version_;
}

void Fabric::create_transports(std::span<const ReductionTreeConfig> trees) {
  for (const ReductionTreeConfig& tree : trees) {
    for (const QpId qp : tree.members) {
      queue_pairs_[qp].transport =
          tree_members_
              .emplace_back(std::make_unique<ReductionTransport>(place_of(qp), tree.window))
              .get();
    }
  }
  for (QpId qp = 0; qp < specs_.size(); ++qp) {
    QueuePair& pair = queue_pairs_[qp];
    pair.nic = specs_[qp].nic;
    pair.priority = config_.policy.classes[specs_[qp].traffic_class].priority;
    if (!specs_[qp].within_host && pair.transport == nullptr)
      pair.transport = &transports_.create(place_of(qp));
  }
}

void Fabric::set_load_balancer(NodeId at, std::unique_ptr<LoadBalancer> balancer) {
  WEIR_ASSERT(!chassis_ && !topology_.is_host(at));
  switches_[at - topology_.host_count()].set_load_balancer(std::move(balancer));
  keeps_paths_ = false;
  ++routes_version_;
}

TransportCounters Fabric::transport_counters() const {
  TransportCounters counters;
  for (const std::unique_ptr<Host>& host : hosts_) counters += host->transport.counters;
  return counters;
}

DelayHistogram Fabric::latencies(Priority priority) const {
  DelayHistogram all;
  for (const std::unique_ptr<Host>& host : hosts_) all.merge(host->latencies[priority]);
  return all;
}

uint64_t Fabric::trims() const {
  uint64_t trims = 0;
  for (const Switch& each : switches_) trims += each.admission().trims();
  return trims;
}

void Fabric::post(Time now, QpId qp, const Message& message) {
  if (const QueuePairSpec& spec = specs_[qp]; spec.within_host) {
    hosts_[topology_.host_of(spec.rank)]->fast_domain.post(now, qp, spec, message.size);
  } else if (fluid_) {
    fluid_->post(now, qp, message.size);
  } else {
    post_packets(now, qp, message);
  }
}

void Fabric::post_packets(Time now, QpId qp, const Message& message) {
  if (gpu_links_.limits(qp)) gpu_links_.offer(now, qp);
  queue_pairs_[qp].transport->post_message(now, message);
}

bool Fabric::is_idle(QpId qp) const {
  return queue_pairs_[qp].transport->is_idle() && (!fluid_ || fluid_->is_idle(qp));
}

void Fabric::catch_up(Time now) {
  if (fluid_) fluid_->traffic().catch_up(now);
}

std::vector<Bytes> Fabric::partly_delivered(Time now) const {
  std::vector<Bytes> parts(specs_.size());
  for (const std::unique_ptr<Host>& host : hosts_)
    host->fast_domain.add_partly_delivered(now, parts);
  for (QpId qp = 0; qp < specs_.size(); ++qp) {
    if (specs_[qp].within_host) continue;
    // A member of a reduction tree gets the results itself.
    const QpId receiver = specs_[qp].rank == specs_[qp].peer_rank ? qp : far_qp(qp);
    parts[qp] = queue_pairs_[receiver].transport->partly_received();
    if (fluid_) parts[qp] += fluid_->partly_delivered(now, qp);
  }
  return parts;
}

QueuePairSpec Fabric::spec_of(QpId qp) const {
  QueuePairSpec spec = specs_[qp];
  spec.nic = queue_pairs_[qp].nic;
  spec.peer_nic = queue_pairs_[far_qp(qp)].nic;
  return spec;
}

Path Fabric::path_of(QpId qp) {
  const QueuePairSpec spec = spec_of(qp);
  Path path = routing_.path(spec.nic, spec.peer_nic, path_hash_of(spec));
  if (!keeps_paths_ && path.size() > 2) path.erase(path.begin() + 1, path.end() - 1);
  return path;
}

void Fabric::pin(Time now, QpId qp, const Path& path) {
  const QueuePairSpec spec = spec_of(qp);
  for (size_t hop = 1; hop < path.size(); ++hop)
    routing_.pin(spec.peer_nic, path_hash_of(spec), path[hop]);
  follow_pins(now, path);
}

void Fabric::unpin(Time now, QpId qp, const Path& path) {
  const QueuePairSpec spec = spec_of(qp);
  for (size_t hop = 1; hop < path.size(); ++hop)
    routing_.unpin(spec.peer_nic, path_hash_of(spec), topology_.port(path[hop]).node);
  follow_pins(now, path);
}

void Fabric::follow_pins(Time now, const Path& path) {
  for (size_t hop = 1; hop < path.size(); ++hop) switch_port(path[hop]).owner().forget_routes();
  ++routes_version_;
  if (fluid_) fluid_->traffic().follow_routes(now);
}

void Fabric::tune(NodeId host, const std::optional<DcqcnTuning>& tuning) {
  if (std::exchange(tunings_[host], tuning) == tuning) return;
  for (const PortId id : topology_.node(host).ports) nic(id).tune(tuning);
}

bool Fabric::connects(PortId from, PortId to) {
  return routing_.is_up(from) && routing_.is_up(to) &&
         !routing_.next_hops(topology_.neighbour(from), to).empty();
}

std::pair<PortId, PortId> Fabric::usable_nics(const QueuePairSpec& spec) {
  if (connects(spec.nic, spec.peer_nic)) return {spec.nic, spec.peer_nic};
  const std::span<const PortId> own = topology_.bond_of(spec.nic);
  const std::span<const PortId> peer = topology_.bond_of(spec.peer_nic);
  // Counting on from the NICs that it had spreads the displaced queue pairs.
  for (size_t i = 0; i < own.size(); ++i) {
    for (size_t j = 0; j < peer.size(); ++j) {
      const PortId from = own[(topology_.port(spec.nic).index + i) % own.size()];
      const PortId to = peer[(topology_.port(spec.peer_nic).index + j) % peer.size()];
      if (connects(from, to)) return {from, to};
    }
  }
  return {spec.nic, spec.peer_nic};
}

void Fabric::reroute(Time now, std::span<const PortId> link_ends, bool up) {
  for (const PortId end : link_ends) routing_.set_link(end, up);
  for (Switch& each : switches_) each.forget_routes();
  if (aggregation_) aggregation_->follow_routes();
  ++routes_version_;
  if (topology_.has_bonded_nics()) move_to_usable_nics(now);
  if (fluid_) fluid_->traffic().follow_routes(now);
}

void Fabric::move_to_usable_nics(Time now) {
  for (QpId qp = 0; qp < specs_.size(); qp += 2) {
    if (specs_[qp].nic == specs_[qp].peer_nic) continue;  // it never reaches another NIC
    if (specs_[qp].is_programs) continue;                 // it is bound to its device
    const auto [from, to] = usable_nics(specs_[qp]);
    if (from == queue_pairs_[qp].nic && to == queue_pairs_[far_qp(qp)].nic) continue;
    move(now, qp, from, to);
    move(now, far_qp(qp), to, from);
  }
}

void Fabric::follow_policy(Time now) {
  for (Switch& each : switches_) each.set_scheduling(configure_switch_scheduling(config_));
  for (PortId id = 0; id < topology_.port_count(); ++id) {
    topology_.is_nic(id)
        ? nic(id).configure(now, configure_pacer(config_, id), configure_cnps(config_, id))
        : switch_port(id).set_fixed_limits(now, configure_lanes(config_, id));
  }
}

void Fabric::move(Time now, QpId qp, PortId to, PortId peer) {
  QueuePair& pair = queue_pairs_[qp];
  nic(pair.nic).evict(qp);
  pair.nic = to;
  QueuePairSpec spec = specs_[qp];
  spec.nic = to;
  spec.peer_nic = peer;
  pair.transport->move(now, spec, nic(to));
}

}  // namespace weir
