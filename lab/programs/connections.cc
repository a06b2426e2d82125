#include "weir/lab/programs/connections.h"

#include <algorithm>

namespace weir::lab {
namespace {

constexpr uint32_t kNobodysQpNumber = 0xffffff;
// Longer than a frame can be in the fabric, unless that is stuck.
constexpr Time kQuarantine = 10_ms;

}  // namespace

// What the NIC takes for a queue pair's transport. It lasts, while programs' own come and go.
class ProgramConnections::End final : public Transport, public TransportPort {
 public:
  End(ProgramConnections& owner, QpId qp) : owner_(owner), qp_(qp) {}

  bool is_idle() const override { return served == nullptr || served->is_idle(); }
  Bytes partly_received() const override { return 0_B; }
  bool can_send(Bytes window) const override {
    return served != nullptr && served->can_send(window);
  }
  Bytes next_payload() const override { return served->next_payload(); }
  void next_packet(Time now, Bytes window, Packet& packet) override {
    has_sent = true;
    served->next_packet(now, window, packet);
    owner_.context_.outgoing = &adapter().outgoing();
  }
  void receive(Time now, const Packet& packet) override {
    const FrameBytes& bytes = owner_.context_.arrived;
    if (has_valid_checksums(bytes)) adapter().receive(now, packet, *decode_roce(bytes));
  }
  // No workload posts to it, and it keeps to its NIC.
  void post(Time /*now*/, Bytes /*message*/) override { WEIR_ASSERT(false); }
  void move(Time /*now*/, const QueuePairSpec& /*spec*/, TransportPort& /*port*/) override {
    WEIR_ASSERT(false);
  }

  void reply(Time now, const Packet& packet) override { nic().reply(now, packet); }
  void has_more_to_send(Time now, QpId qp) override {
    owner_.run_.activate(now, qp);
    nic().has_more_to_send(now, qp);
  }
  bool is_lossy(QpId qp) const override { return nic().is_lossy(qp); }
  void report_setback(Time now, QpId qp) override { nic().report_setback(now, qp); }
  void report_loss(Time now, QpId qp) override { nic().report_loss(now, qp); }

  Transport* served = nullptr;
  bool has_sent = false;

 private:
  TransportPort& nic() const { return owner_.run_.fabric().nic_of(qp_); }
  verbs::Adapter& adapter() const {
    return owner_.adapter(owner_.topology_.port(owner_.plan_.queue_pairs[qp_].nic).node);
  }

  ProgramConnections& owner_;
  QpId qp_;
};

class ProgramConnections::Lease final : public verbs::Attachment {
 public:
  Lease(ProgramConnections& owner, QpId qp) : owner_(owner), qp_(qp) {}

  TransportPlace place() override {
    const TransportPlace usual = owner_.run_.fabric().place_of(qp_);
    return {qp_, usual.spec, usual.line_rate, usual.context, owner_.end(qp_)};
  }
  void serve(Transport* transport) override {
    owner_.end(qp_).served = transport;
    if (transport == nullptr) owner_.release(qp_);
  }
  void start_sending(uint32_t first_psn) override {
    owner_.host_of(qp_).start_sender(qp_, first_psn);
  }

 private:
  ProgramConnections& owner_;
  QpId qp_;
};

class ProgramConnections::HostNetwork final : public verbs::Network {
 public:
  HostNetwork(ProgramConnections& owner, NodeId host, verbs::Observer& observer)
      : adapter(devices_of(owner, host), owner.run_.fabric().hosts()[host]->transport, *this,
                observer),
        owner_(owner),
        host_(host) {}

  std::unique_ptr<verbs::Attachment> attach(const verbs::Route& route) override {
    return owner_.attach(route);
  }
  bool is_up(uint32_t device) const override {
    return !owner_.run_.fabric().port(owner_.topology_.node(host_).ports[device]).is_down();
  }

  verbs::Adapter adapter;

 private:
  static std::vector<verbs::Device> devices_of(ProgramConnections& owner, NodeId host) {
    std::vector<verbs::Device> devices;
    for (const PortId nic : owner.topology_.node(host).ports) {
      devices.push_back({ip_address(owner.topology_, nic), owner.topology_.port(nic).link.rate,
                         owner.testbed_.nic(nic).interface_index()});
    }
    return devices;
  }

  ProgramConnections& owner_;
  NodeId host_;
};

ProgramConnections::ProgramConnections(TrafficPlan& plan, Testbed& testbed, Run& run,
                                       const Engine& engine, verbs::Observer& observer)
    : plan_(plan),
      testbed_(testbed),
      context_(testbed.context()),
      topology_(context_.scenario.topology),
      run_(run),
      engine_(engine),
      first_spare_(static_cast<QpId>(plan.queue_pairs.size()) - 2 * kProgramConnections),
      next_spare_(first_spare_) {
  for (NodeId host = 0; host < topology_.host_count(); ++host)
    hosts_.push_back(std::make_unique<HostNetwork>(*this, host, observer));
}

ProgramConnections::~ProgramConnections() = default;

verbs::Adapter& ProgramConnections::adapter(NodeId host) { return hosts_[host]->adapter; }
ProgramConnections::End& ProgramConnections::end(QpId qp) { return *ends_[qp - first_spare_]; }

Host& ProgramConnections::host_of(QpId qp) {
  return testbed_.hosts()[topology_.port(plan_.queue_pairs[qp].nic).node];
}

std::unique_ptr<verbs::Attachment> ProgramConnections::attach(const verbs::Route& route) {
  const std::optional<PortId> peer_nic = nic_with_address(topology_, route.peer_address);
  verbs::require(peer_nic.has_value(), ENETUNREACH);
  verbs::require(route.mtu <= context_.scenario.transport.mtu);
  verbs::Route on_wire = route;
  // So that no program's frames are taken for a workload's.
  if (route.peer_qp < kFirstProgramQpNumber) on_wire.peer_qp = kNobodysQpNumber;

  std::optional<QpId> qp = context_.codec.program_numbers().find(
      {route.own_address, route.own_qp}, {route.peer_address, on_wire.peer_qp});
  // Its peer may have connected first.
  if (!qp || end(*qp).served != nullptr || end(far_qp(*qp)).served == nullptr) {
    qp = connect(on_wire, nic_with_address(topology_, route.own_address).value(), *peer_nic);
  }
  plan_.queue_pairs[*qp].mtu = static_cast<uint16_t>(route.mtu.count());
  return std::make_unique<Lease>(*this, *qp);
}

QpId ProgramConnections::take_spare() {
  if (next_spare_ < plan_.queue_pairs.size()) {
    for (const QpId qp : {next_spare_, next_spare_ + 1})
      ends_.push_back(std::make_unique<End>(*this, qp));
    return std::exchange(next_spare_, next_spare_ + 2);
  }
  const auto unused = std::ranges::find_if(closed_, [&](const auto& entry) {
    const auto [since, first] = entry;
    const Time age = engine_.now() - since;
    return age > kQuarantine || (age > Time() && !context_.frames.any_in_use()) ||
           (!end(first).has_sent && !end(far_qp(first)).has_sent);
  });
  verbs::require(unused != closed_.end(), ENOMEM);
  const QpId qp = unused->second;
  closed_.erase(unused);
  context_.codec.program_numbers().remove(qp);
  for (const QpId each : {qp, far_qp(qp)}) host_of(each).remove_queue_pair(each);
  plan_.workload_of_connection.erase(qp);
  return qp;
}

QpId ProgramConnections::connect(const verbs::Route& route, PortId nic, PortId peer_nic) {
  const QpId qp = take_spare();
  QueuePairSpec spec{.nic = nic,
                     .peer_nic = peer_nic,
                     .udp_source_port = source_port_of(route, nic, peer_nic),
                     .traffic_class = class_of(route),
                     .rank = topology_.rank_of(nic),
                     .peer_rank = topology_.rank_of(peer_nic),
                     .is_programs = true};
  plan_.queue_pairs[qp] = spec;
  std::swap(spec.nic, spec.peer_nic);
  std::swap(spec.rank, spec.peer_rank);
  plan_.queue_pairs[far_qp(qp)] = spec;
  if (has_workload(route)) plan_.workload_of_connection[qp] = *route.workload;

  context_.codec.program_numbers().add(qp, {route.own_address, route.own_qp},
                                       {route.peer_address, route.peer_qp}, route.is_datagram);
  host_of(qp).add_queue_pair(qp, route.own_qp, route.peer_qp);
  host_of(far_qp(qp)).add_queue_pair(far_qp(qp), route.peer_qp, route.own_qp);
  for (const QpId each : {qp, far_qp(qp)}) {
    end(each).has_sent = false;
    run_.connect(each, end(each));
  }
  has_changes_ = true;
  return qp;
}

// The number comes from the program, so it may be of no workload.
bool ProgramConnections::has_workload(const verbs::Route& route) const {
  return route.workload && *route.workload < context_.scenario.workloads.size();
}

ClassId ProgramConnections::class_of(const verbs::Route& route) const {
  const Scenario& scenario = context_.scenario;
  if (has_workload(route)) return scenario.workloads[*route.workload].traffic_class;
  const std::vector<TrafficClass>& classes = scenario.policy.classes;
  const auto by_dscp = std::ranges::find(classes, route.traffic_class >> 2U, &TrafficClass::dscp);
  if (route.traffic_class != 0 && by_dscp != classes.end())
    return static_cast<ClassId>(by_dscp - classes.begin());
  return scenario.policy.class_of_roce().value_or(0);
}

// A NIC takes it from the queue pairs' numbers. Those depend on the order in which a host's
// programs happen to start, so this counts connections instead, and a run's paths repeat.
uint16_t ProgramConnections::source_port_of(const verbs::Route& route, PortId nic,
                                            PortId peer_nic) {
  if (route.flow_label != 0) return ibv_flow_label_to_udp_sport(route.flow_label);
  const std::pair<PortId, PortId> ends = std::minmax(nic, peer_nic);
  RandomStream draws(context_.scenario.seed, Draw::source_port,
                     hash_of(uint64_t{ends.first} << 32U | ends.second, made_between_[ends]++));
  return static_cast<uint16_t>(kFirstSourcePort + draws.below(kSourcePorts));
}

void ProgramConnections::release(QpId qp) {
  if (end(far_qp(qp)).served == nullptr)
    closed_.emplace_back(engine_.now(), std::min(qp, far_qp(qp)));
}

}  // namespace weir::lab
