#include "weir/lab/hosts/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "weir/core/scenario/sender_setup.h"
#include "weir/core/topology/addresses.h"
#include "weir/lab/net/links.h"

namespace weir::lab {
namespace {

bool try_setting(const std::string& name, std::string_view value) {
  return static_cast<bool>(std::ofstream("/proc/sys/net/ipv4/" + name) << value << std::flush);
}

// Of the calling thread's namespace. A new one takes the machine's congestion control, which may be
// BBR, and that ignores marks.
void make_tcp_heed_marks() {
  try_setting("tcp_ecn", "1");
  if (!try_setting("tcp_congestion_control", "cubic"))
    try_setting("tcp_congestion_control", "reno");
}

}  // namespace

Host::Host(FrameContext& context, NodeId node, const HostSetup& setup)
    : context_(context),
      node_(node),
      is_joined_(setup.joined.has_value()),
      network_(setup.joined ? NetworkNamespace(*setup.joined) : NetworkNamespace()) {
  const Topology& topology = context.scenario.topology;
  for (const PortId nic : topology.node(node).ports) {
    const Rate rate = topology.port(nic).link.rate;
    if (!programs_.contains(rate)) load_programs(rate, setup);
    // A container has an eth0 of its own.
    const std::string interface =
        fmt::format("{}{}", is_joined_ ? "weir" : "eth", topology.port(nic).index);
    nics_.emplace_back(context, nic, programs_.at(rate),
                       NicSetup{network_, setup.switches, interface, setup.guests});
  }
  if (setup.guests == Guests::none || is_joined_) return;
  const NetworkNamespace::Visit visit(network_);
  bring_up("lo");
  make_tcp_heed_marks();
}

Host::~Host() {
  if (!is_joined_) return;
  // They would go with the lab's namespace, but only after a new lab might want their names.
  try {
    const NetworkNamespace::Visit visit(network_);
    for (const HostNic& nic : nics_) remove_veth(nic.interface_index());
  } catch (...) {
    // Then they go that way after all.
  }
}

void Host::load_programs(Rate line_rate, const HostSetup& setup) {
  const Scenario& scenario = context_.scenario;
  const Topology& topology = scenario.topology;
  std::vector<QpId> own;
  agent::LoadOptions options{.line_rate = line_rate,
                             .clock = WEIR_CLOCK_VIRTUAL,
                             .pacer = setup.guests == Guests::on_wall_clock
                                          ? WEIR_PACER_EXTERNAL_AND_HTB
                                          : WEIR_PACER_EXTERNAL};
  for (QpId qp = 0; qp < context_.queue_pairs.size(); ++qp) {
    const QueuePairSpec& spec = context_.queue_pairs[qp];
    const PortInfo& nic = topology.port(spec.nic);
    if (spec.within_host || nic.node != node_ || nic.link.rate != line_rate) continue;
    own.push_back(qp);
    options.peer_addresses = std::max(
        options.peer_addresses, static_cast<uint32_t>(topology.bond_of(spec.peer_nic).size()));
  }
  const bool has_devices = !context_.queue_pairs.empty() && context_.queue_pairs.back().is_programs;
  options.queue_pairs = static_cast<uint32_t>(own.size()) + (has_devices ? kProgramConnections : 0);
  const Policy policy = as_run_by(scenario.transport.nic, scenario.policy);
  SharedPrograms& shared =
      programs_.emplace(line_rate, SharedPrograms{{policy, options}}).first->second;
  for (const QpId qp : own) add_queue_pair(qp, qp_number(qp), qp_number(far_qp(qp)));
  if (setup.algorithms != nullptr && options.queue_pairs > 0)
    shared.algorithms.emplace(*setup.algorithms, shared.programs);
  set_up_senders(shared);
}

SharedPrograms& Host::programs_of(QpId qp) {
  return programs_.at(context_.scenario.topology.port(context_.queue_pairs[qp].nic).link.rate);
}

void Host::add_queue_pair(QpId qp, uint32_t number, uint32_t peer_number) {
  const Scenario& scenario = context_.scenario;
  const QueuePairSpec& spec = context_.queue_pairs[qp];
  const auto address_of = [&](PortId nic) {
    return IpAddress::v4(ip_address(scenario.topology, nic));
  };
  agent::QueuePairing pairing{address_of(spec.peer_nic), number, peer_number};
  // All RoCE has one UDP port, so any other class is the application's own choice.
  if (scenario.policy.class_of_roce() != spec.traffic_class || spec.is_programs)
    pairing.chosen_class = scenario.policy.classes[spec.traffic_class].priority;
  auto& [programs, slots, algorithms] = programs_of(qp);
  slots[qp] = programs.add_queue_pair(pairing).value();
  if (spec.is_programs) return start_sender(qp, 0);
  for (const PortId peer : scenario.topology.bond_of(spec.peer_nic)) {
    if (peer != spec.peer_nic) programs.queue_pairs().add_peer(slots[qp], address_of(peer));
  }
}

void Host::remove_queue_pair(QpId qp) {
  SharedPrograms& shared = programs_of(qp);
  shared.programs.queue_pairs().remove(shared.slots.extract(qp).mapped());
}

void Host::start_sender(QpId qp, uint32_t first_psn) {
  SharedPrograms& shared = programs_of(qp);
  if (!shared.algorithms) return;
  shared.algorithms->start(shared.slots.at(qp), first_psn);
  shared.algorithms->set_up(shared.slots.at(qp),
                            SenderSetups(context_.scenario).of(context_.queue_pairs[qp]));
}

void Host::set_up_senders(SharedPrograms& shared) const {
  if (!shared.algorithms) return;
  SenderSetups setups(context_.scenario);
  for (const auto& [qp, slot] : shared.slots)
    shared.algorithms->set_up(slot, setups.of(context_.queue_pairs[qp]));
}

Host::Counters Host::counters() const {
  Counters sum;
  for (const auto& [rate, shared] : programs_) {
    const weir_counters part = shared.programs.counters();
    for (Priority priority = 0; priority < kPriorities; ++priority)
      sum.classified += part.classes[priority].packets;
    sum.marks_received += part.marks_received;
    sum.cnps_sent += shared.programs.cnps_sent();
    sum.cnps_received += part.cnps_received;
  }
  return sum;
}

void Host::follow_policy() {
  for (auto& [rate, shared] : programs_) {
    shared.programs.set_policy(
        as_run_by(context_.scenario.transport.nic, context_.scenario.policy));
    set_up_senders(shared);
  }
}

}  // namespace weir::lab
