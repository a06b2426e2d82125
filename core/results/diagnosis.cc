#include "weir/core/results/diagnosis.h"

#include <fmt/format.h>

#include <set>

namespace weir {
namespace {

constexpr size_t kMostNamed = 6;

// Of these switch ports, the paused one that holds most.
std::optional<PortId> deepest_paused(Fabric& fabric, const std::vector<PortId>& ports,
                                     Priority priority) {
  std::optional<PortId> deepest;
  Bytes most;
  for (const PortId id : ports) {
    SwitchPort& port = fabric.switch_port(id);
    if ((port.blocked() & mask_of(priority)) != 0 && port.queue(priority).depth() > most) {
      most = port.queue(priority).depth();
      deepest = id;
    }
  }
  return deepest;
}

// Of any queue pair, with the setting that it comes from.
std::pair<Time, std::string_view> shortest_timeout(const Scenario& scenario,
                                                   const TrafficPlan& plan) {
  const TransportSettings& transport = scenario.transport;
  std::pair<Time, std::string_view> shortest{kNever, {}};
  for (const QueuePairSpec& spec : plan.queue_pairs) {
    if (spec.within_host) continue;
    const Time own = transport.timeout_of(spec);
    shortest = std::min(shortest,
                        {own, own == transport.timeout ? "transport.timeout" : "NCCL's timeout"});
    if (transport.nic.adaptive_timeout != Time() &&
        !scenario.policy.classes[spec.traffic_class].lossless)
      shortest = std::min(shortest, {transport.nic.adaptive_timeout, "nic.adaptive_timeout"});
  }
  return shortest;
}

bool is_oversubscribed(const Topology& topology, NodeId leaf) {
  Rate down;
  Rate up;
  for (const PortId port : topology.node(leaf).ports)
    (topology.joins_switches(port) ? up : down) += topology.port(port).link.rate;
  // Uplinks of 1:1 may have been rounded down.
  return up > Rate() && up < down.scaled(0.99);
}

// As when each rail has one leaf: a job on the whole fabric, that never leaves its leaves.
bool avoids_thin_uplinks(const Topology& topology, const RunResult& result) {
  std::set<NodeId> busy;
  for (const PortResult& each : result.ports) {
    if (topology.joins_switches(each.port)) return false;
    if (topology.is_nic(each.port)) busy.insert(topology.neighbour(each.port));
  }
  size_t thin_leaves = 0;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (!is_oversubscribed(topology, node)) continue;
    if (!busy.contains(node)) return false;
    ++thin_leaves;
  }
  return thin_leaves > 1;
}

}  // namespace

std::string describe_drops(const Topology& topology, const Fabric& fabric) {
  static constexpr std::array<std::string_view, kDropReasonNames.size()> kCauses{
      "its queue was full",
      "its PFC headroom was full",
      "the switch had no route for them",
      "its link was down",
      "its link lost them",
      "they had CRC errors",
      "the PFC watchdog found a storm",
      "its host was too slow"};
  uint64_t most = 0;
  std::string description;
  for (PortId id = 0; id < topology.port_count(); ++id) {
    for (size_t reason = 0; reason < kCauses.size(); ++reason) {
      const uint64_t drops = fabric.port(id).counters().drops_by_reason[reason];
      if (drops <= most) continue;
      most = drops;
      description = fmt::format(". Port {} dropped {} packets because {}", topology.port_name(id),
                                drops, kCauses[reason]);
    }
  }
  return description;
}

std::string describe_pauses(const Scenario& scenario, Fabric& fabric, QpId qp,
                            ClassId traffic_class) {
  const Topology& topology = scenario.topology;
  const Priority priority = scenario.policy.classes[traffic_class].priority;
  const Nic& nic = fabric.nic_of(qp);
  std::optional<PortId> paused = (nic.blocked() & mask_of(priority)) != 0
                                     ? nic.id()
                                     : deepest_paused(fabric, topology.switch_ports(), priority);
  if (!paused) return {};
  std::vector<std::string> chain;
  std::set<NodeId> seen;
  std::string ending;
  while (paused) {
    seen.insert(topology.port(*paused).node);
    const NodeId next = topology.neighbour(*paused);
    const std::string& name = topology.node(next).name;
    if (fabric.port(*paused).is_down()) {  // so no credits come
      return fmt::format(". {}{}{}'s link to {} is down", fmt::join(chain, ", and "),
                         chain.empty() ? "" : ", and ", topology.owner_name(*paused), name);
    }
    chain.push_back(fmt::format("{} is paused by {}", topology.owner_name(*paused), name));
    if (topology.is_host(next)) {
      ending = fmt::format(": a pause storm from {}", name);
    } else if (seen.contains(next)) {
      ending = ": a PFC deadlock";
    }
    paused =
        ending.empty() ? deepest_paused(fabric, topology.node(next).ports, priority) : std::nullopt;
  }
  const bool watchdog_would_help = !ending.empty() && !scenario.policy.watchdog &&
                                   scenario.transport.kind == TransportKind::roce &&
                                   !scenario.switching.has_second_lanes();
  return fmt::format(". {}{}{}", fmt::join(chain, ", and "), ending,
                     watchdog_would_help ? ", which policy.watchdog would break" : "");
}

std::vector<std::string> describe_alerts(const ControlLog& log) {
  std::vector<std::string> lines;
  for (const Alert& alert : log.alerts) {
    if (!alert.raised) continue;
    if (lines.size() == kMostNamed) {
      lines.push_back(fmt::format("the controller raised {} alarms in all", log.alerts_raised));
      break;
    }
    lines.push_back(fmt::format("alarm at {}: {}", approximately(alert.at), alert.text));
  }
  return lines;
}

std::vector<std::string> find_warnings(const Scenario& scenario, const TrafficPlan& plan,
                                       const RunResult& result) {
  std::vector<std::string> warnings;
  const Policy& policy = scenario.policy;
  if (result.transport.timeouts > 0 && result.fabric.drops == 0) {
    const auto [timeout, setting] = shortest_timeout(scenario, plan);
    warnings.push_back(
        fmt::format("{} retransmission timeouts fired though nothing was dropped; raise {} from {}",
                    result.transport.timeouts, setting, approximately(timeout)));
  } else if (const Time wait = result.transport.longest_timeout;
             wait > scenario.transport.timeout && wait > result.duration / 10) {
    warnings.push_back(fmt::format(
        "a lost packet held up a collective for {}, which is NCCL's timeout; the workload's "
        "ib_timeout sets that",
        approximately(wait)));
  }
  const bool tunes = policy.controller.kind != ControllerKind::fixed;
  if (policy.controller.acts() &&
      result.duration < policy.controller.interval + policy.controller.delay) {
    warnings.emplace_back(
        "the run ended before the controller could act; shorten its interval or delay");
  } else if (policy.controller.learns() && result.control.remarks.empty() &&
             result.duration < 1_s) {
    warnings.emplace_back(
        "the run ended before the controller had measured the job; it needs some seconds of "
        "iterations to learn from");
  }
  for (ClassId id = 0; id < policy.class_count(); ++id) {
    const TrafficClass& traffic_class = policy.classes[id];
    const EcnSettings& ecn = traffic_class.tuning.ecn;
    const bool was_chosen = scenario.transport.kind == TransportKind::roce &&
                            (tunes || ((ecn.kmin || ecn.kmax) && ecn.pmax > 0));
    const bool was_used = result.classes[id].arrivals > 0;
    if (traffic_class.marks && was_chosen && was_used &&
        result.classes[id].congestion.ecn_marks == 0) {
      warnings.push_back(
          fmt::format("no packet of class '{}' was marked, so its ECN thresholds made no "
                      "difference; its deepest queue was {}",
                      traffic_class.name, approximately(result.classes[id].congestion.queue_peak)));
    }
  }
  if (avoids_thin_uplinks(scenario.topology, result)) {
    warnings.emplace_back(
        "no traffic crossed an uplink, so oversubscription made no difference; check "
        "hosts_per_leaf and the job's placement");
  }
  for (size_t i = 0; i < std::min(result.storms.size(), kMostNamed); ++i) {
    const Storm& storm = result.storms[i];
    warnings.push_back(fmt::format(
        "the PFC watchdog found a storm on {}, class '{}', at {}{}",
        scenario.topology.port_name(storm.port), policy.classes[storm.traffic_class].name,
        approximately(storm.detected),
        storm.restored == kNever ? "" : "; it was over at " + approximately(storm.restored)));
  }
  if (result.storms.size() > kMostNamed)
    warnings.push_back(
        fmt::format("the PFC watchdog found {} storms in all", result.storms.size()));
  if (result.control.is_cut_short()) {
    warnings.push_back(
        fmt::format("the controller's logs hold only the first {} rows", ControlLog::kMostRows));
  }
  return warnings;
}

}  // namespace weir
