#include <fmt/format.h>

#include <iterator>

#include "weir/formats/keys/faults.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

// The ports of one node that lead to another: several, if links run side by side.
std::vector<PortId> ports_between(const Setting& where, const Setting& a, const Setting& b,
                                  const Topology& topology) {
  const LinkEnd near = read_link_end(a, topology);
  const LinkEnd far = read_link_end(b, topology);
  const NodeInfo& from = topology.node(near.node);
  const auto is_at = [&](const LinkEnd& end, PortId port) {
    return topology.port(port).node == end.node &&
           (end.port.empty() || end.port == topology.port_label(port));
  };
  std::vector<PortId> ports;
  std::ranges::copy_if(from.ports, std::back_inserter(ports), [&](PortId port) {
    return is_at(near, port) && is_at(far, far_port(port));
  });
  if (ports.empty()) {
    where.fail(fmt::format("no link joins {0} and {1}; name two neighbours, such as [{2}, {3}]",
                           a.text(), b.text(), from.name,
                           topology.owner_name(far_port(from.ports.front()))));
  }
  return ports;
}

std::vector<PortId> read_link(const Setting& section, const Topology& topology) {
  const Setting field = section.at(keys::of<keys::LinkDown>().link);
  const std::vector<Setting> ends = field.items();
  if (ends.size() != 2) field.fail("a link has two ends; write it like [h0, leaf0]");
  return ports_between(field, ends[0], ends[1], topology);
}

Fault fault_on(std::vector<PortId> ports, Fault::Kind kind) {
  Fault fault;
  fault.kind = kind;
  fault.ports = std::move(ports);
  return fault;
}

Fault read_fault(const Setting& section, const keys::LinkDown& key, const Scenario& scenario) {
  Fault fault = fault_on(read_link(section, scenario.topology), Fault::Kind::down);
  fault.reroute_after = section.get(key.reroute_after);
  return fault;
}

Fault read_fault(const Setting& section, const keys::SwitchDown& key, const Scenario& scenario) {
  const NodeId node = read_switch(section.at(key.node), scenario.topology);
  Fault fault = fault_on(scenario.topology.node(node).ports, Fault::Kind::down);
  fault.reroute_after = section.get(key.reroute_after);
  return fault;
}

Fault read_fault(const Setting& section, const keys::Loss& key, const Scenario& scenario) {
  Fault fault = fault_on(read_link(section, scenario.topology), Fault::Kind::loss);
  fault.probability = section.get(key.probability);
  const keys::Loss::Frames frames = section.get(key.frames);
  if (frames != keys::Loss::Frames::all)
    fault.frames = static_cast<PacketKind>(static_cast<int>(frames) - 1);
  return fault;
}

Fault read_fault(const Setting& section, const keys::CrcErrors& key, const Scenario& scenario) {
  Fault fault = fault_on(read_link(section, scenario.topology), Fault::Kind::crc_errors);
  fault.probability = section.get(key.bit_error_rate);
  return fault;
}

Fault read_fault(const Setting& section, const keys::SlowReceiver& key, const Scenario& scenario) {
  const NodeId host = read_host(section.at(key.host), scenario.topology);
  Fault fault = fault_on(scenario.topology.node(host).ports, Fault::Kind::slow_receiver);
  fault.drain_share = section.get(key.drain);
  return fault;
}

Fault read_fault(const Setting& section, const keys::PauseStorm& key, const Scenario& scenario) {
  if (scenario.policy.lossless_priorities() == 0)
    section.fail("a pause storm has no effect without a lossless class; add one, or remove it");
  const NodeId host = read_host(section.at(key.host), scenario.topology);
  return fault_on(scenario.topology.node(host).ports, Fault::Kind::pause_storm);
}

Fault read_fault(const Setting& section, const keys::PfcDeadlock& key, const Scenario& scenario) {
  if (scenario.switching.scheduled)
    section.fail("a scheduled fabric has no routes that could loop; remove this fault");
  const Topology& topology = scenario.topology;
  Fault fault = fault_on({}, Fault::Kind::routing_loop);
  fault.host = read_host(section.at(key.host), topology);
  const Setting loop = section.at(key.loop);
  const std::vector<Setting> switches = loop.items();
  if (switches.size() < 2)
    loop.fail("a loop has two switches or more; write it like [leaf0, spine0]");
  for (size_t i = 0; i < switches.size(); ++i) {
    read_switch(switches[i], topology);
    fault.ports.push_back(
        ports_between(loop, switches[i], switches[(i + 1) % switches.size()], topology).front());
  }
  // Packets have no TTL here, so a loop must end.
  section.with_default(keys::of<keys::AnyFault>().duration, "1ms");
  return fault;
}

Fault read_fault(const Setting& section, const keys::BadTelemetry& key, const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  Fault fault = fault_on({}, Fault::Kind::telemetry);
  const Setting named = section.at(key.node);
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (named.is_word("all") || node == read_switch(named, topology))
      fault.ports.push_back(topology.node(node).ports.front());
  }
  fault.probability = section.get(key.missing);
  fault.lag = section.get(key.lag);
  fault.counter_jump = section.get(key.counters);
  if (const std::optional<Setting> absent = section.optional(key.absent)) {
    for (const Setting& name : absent->items()) {
      fault.absent.push_back(static_cast<SwitchCounter>(
          name.choice({kSwitchCounterNames.begin(), kSwitchCounterNames.end()})));
    }
  }
  const bool spoils_counters =
      fault.counter_jump != Fault::CounterJump::none || !fault.absent.empty();
  if (spoils_counters && !scenario.policy.controller.reads_switches()) {
    section.fail(
        "`absent` and `counters` are about a switch's counters; set "
        "policy.controller.telemetry to switch");
  }
  if (fault.probability == 0 && fault.lag == Time() && !spoils_counters)
    section.fail("this loses and delays nothing; give `missing` or `lag`");
  return fault;
}

}  // namespace

void read_faults(const Setting& list, Scenario& scenario) {
  const auto& key = keys::of<keys::AnyFault>();
  for (const Setting& section : list.items()) {
    Fault fault = std::visit([&](const auto* own) { return read_fault(section, *own, scenario); },
                             section.allow_kind<keys::AnyFault>());
    fault.at = section.get(key.at);
    fault.duration = section.given(key.duration);
    scenario.faults.push_back(std::move(fault));
  }
}

}  // namespace weir::formats
