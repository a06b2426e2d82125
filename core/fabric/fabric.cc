#include "weir/core/fabric/fabric.h"

#include "weir/core/switch/aggregation.h"
#include "weir/core/switch/load_balancer.h"
#include "weir/core/switch/scheduled_fabric.h"
#include "weir/core/transport/rc/rc_transport.h"
#include "weir/core/transport/reduction/reduction_transport.h"
#include "weir/core/transport/uec/uec_transport.h"

namespace weir {

Fabric::Fabric(const Scenario& scenario, const TrafficPlan& plan, Backend& backend,
               MessageListener& listener)
    : topology_(scenario.topology),
      specs_(plan.queue_pairs),
      routing_(topology_),
      transport_context_{scenario.transport, backend.scheduler(), listener, {}},
      nics_{QueuePairTable(specs_.size()), GpuLinks(scenario, specs_), {}},
      fast_domain_(topology_, backend.scheduler(), listener),
      ports_(topology_.port_count()),
      keeps_paths_(scenario.keeps_paths()),
      is_active_(specs_.size()) {
  for (NodeId node = 0; node < topology_.node_count(); ++node) {
    if (!topology_.is_host(node)) switches_.emplace_back(scenario, node, routing_, ports_);
    for (const PortId id : topology_.node(node).ports) {
      if (topology_.is_host(node)) {
        ports_[id] = std::make_unique<Nic>(scenario, id, nics_, backend);
      } else {
        ports_[id] = std::make_unique<SwitchPort>(scenario, id, switches_.back(), backend);
      }
    }
  }
  constexpr size_t kQueuePairsInCache = 2048;
  if (specs_.size() > kQueuePairsInCache) backend.scheduler().look_ahead();
  set_up_forwarding(scenario, backend.scheduler());
  create_transports(scenario, plan, backend);
}

void Fabric::set_up_forwarding(const Scenario& scenario, Scheduler& scheduler) {
  const SwitchingSettings& switching = scenario.switching;
  if (switching.scheduled) {
    forwarding_.push_back(std::make_unique<ScheduledFabric>(scenario, switches_, scheduler));
  } else if (switching.balancing != LoadBalancing::ecmp || switching.has_second_lanes()) {
    for (Switch& each : switches_)
      each.forwarding =
          forwarding_.emplace_back(std::make_unique<LoadBalancer>(scenario, each)).get();
  }
}

void Fabric::create_transports(const Scenario& scenario, const TrafficPlan& plan,
                               Backend& backend) {
  const TransportSettings& settings = scenario.transport;
  if (settings.kind == TransportKind::uec) nics_.ack_priority = settings.uec.control_priority;
  auto aggregation =
      plan.trees.empty() ? nullptr : std::make_unique<Aggregation>(scenario, plan, switches_);

  nics_.queue_pairs.create_transports<RcTransport>([&](QpId qp, std::optional<RcTransport>& place) {
    const QueuePairSpec& spec = specs_[qp];
    QueuePair& pair = nics_.queue_pairs[qp];
    pair.nic = spec.nic;
    pair.priority = scenario.policy.classes[spec.traffic_class].priority;
    if (spec.within_host) return;
    Nic& port = nic(spec.nic);
    std::unique_ptr<Transport> other;
    if (const auto window = aggregation ? aggregation->window_of(qp) : std::nullopt) {
      other = std::make_unique<ReductionTransport>(qp, spec, *window, transport_context_, port);
    } else if (settings.is_reliable_connection()) {
      place.emplace(qp, spec, transport_context_, port);
    } else if (settings.kind == TransportKind::uec) {
      other = std::make_unique<UecTransport>(qp, spec, port.link().rate, transport_context_, port);
    } else {
      other = backend.make_tcp(qp, spec, transport_context_, port);
    }
    if (other) pair.transport = other_transports_.emplace_back(std::move(other)).get();
  });
  if (aggregation) forwarding_.push_back(std::move(aggregation));
}

uint64_t Fabric::trims() const {
  uint64_t trims = 0;
  for (const Switch& each : switches_) trims += each.trims;
  return trims;
}

void Fabric::post(Time now, QpId qp, Bytes message) {
  if (specs_[qp].within_host) {
    fast_domain_.post(now, qp, specs_[qp], message);
  } else {
    activate(qp);
    if (nics_.gpu_links.limits(qp)) nics_.gpu_links.offer(now, qp);
    nics_.queue_pairs[qp].transport->post(now, message);
  }
}

std::vector<Bytes> Fabric::partly_delivered(Time now) const {
  std::vector<Bytes> parts(specs_.size());
  fast_domain_.add_partly_delivered(now, parts);
  for (QpId qp = 0; qp < specs_.size(); ++qp) {
    if (specs_[qp].within_host) continue;
    // A member of a reduction tree gets the results itself.
    const QpId receiver = specs_[qp].rank == specs_[qp].peer_rank ? qp : far_qp(qp);
    parts[qp] = nics_.queue_pairs[receiver].transport->partly_received();
  }
  return parts;
}

void Fabric::activate(QpId qp) {
  if (!is_active_[qp]) newly_active_.push_back(qp);
  is_active_[qp] = true;
}

QueuePairSpec Fabric::spec_of(QpId qp) const {
  QueuePairSpec spec = specs_[qp];
  spec.nic = nics_.queue_pairs[qp].nic;
  spec.peer_nic = nics_.queue_pairs[far_qp(qp)].nic;
  return spec;
}

Path Fabric::path_of(QpId qp) {
  const QueuePairSpec spec = spec_of(qp);
  Path path = routing_.path(spec.nic, spec.peer_nic, path_hash_of(spec));
  if (!keeps_paths_ && path.size() > 2) path.erase(path.begin() + 1, path.end() - 1);
  return path;
}

void Fabric::pin(QpId qp, const Path& path) {
  const QueuePairSpec spec = spec_of(qp);
  for (size_t hop = 1; hop < path.size(); ++hop) {
    routing_.pin(spec.peer_nic, path_hash_of(spec), path[hop]);
    switch_port(path[hop]).owner().forget_routes();
  }
  ++routes_version_;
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
  ++routes_version_;
  if (!topology_.has_bonded_nics()) return;
  for (QpId qp = 0; qp < specs_.size(); qp += 2) {
    if (specs_[qp].nic == specs_[qp].peer_nic) continue;  // it never reaches another NIC
    const auto [from, to] = usable_nics(specs_[qp]);
    if (from == nics_.queue_pairs[qp].nic && to == nics_.queue_pairs[far_qp(qp)].nic) continue;
    move(now, qp, from, to);
    move(now, far_qp(qp), to, from);
  }
}

void Fabric::follow_policy(Time now, const Scenario& scenario) {
  for (Switch& each : switches_) each.scheduling = SchedulingRules(scenario.policy);
  for (PortId id = 0; id < topology_.port_count(); ++id) {
    topology_.is_nic(id) ? nic(id).follow_policy(now)
                         : switch_port(id).follow_policy(now, scenario);
  }
}

void Fabric::move(Time now, QpId qp, PortId to, PortId peer) {
  QueuePair& pair = nics_.queue_pairs[qp];
  nic(pair.nic).evict(qp);
  pair.nic = to;
  QueuePairSpec spec = specs_[qp];
  spec.nic = to;
  spec.peer_nic = peer;
  pair.transport->move(now, spec, nic(to));
}

}  // namespace weir
