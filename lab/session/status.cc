#include "weir/lab/session/status.h"

#include <algorithm>

namespace weir::lab {
namespace {

constexpr size_t kMostFlowsShown = 200;

Json describe_host(Lab& lab, NodeId node) {
  const Topology& topology = lab.scenario.topology;
  const std::string& name = topology.node(node).name;
  Json host{{"name", name}, {"kind", lab.testbed.hosts()[node].is_joined() ? "joined" : "network"}};
  for (const PortId nic : topology.node(node).ports)
    host["addresses"].push_back(address_text(topology, nic));
  if (lab.containers && host["kind"] != "joined") {
    host["kind"] = lab.containers->runtime() == Runtime::runc ? "container" : "namespaces";
    host["handle"] = lab.containers->handle_of(name);
  }
  return host;
}

// Null if nothing has happened to it.
Json describe_queue(Lab& lab, PortId id, Priority priority) {
  Fabric& fabric = lab.run.fabric();
  const Port& port = fabric.port(id);
  const FlowControlCounters pauses = port.flow_control().counters(lab.now(), priority);
  const uint64_t drops = port.counters().drops_by_priority[priority];
  const bool is_nic = lab.scenario.topology.is_nic(id);
  const Bytes depth = is_nic ? fabric.nic(id).guest_backlog(priority)
                             : fabric.switch_port(id).queue(priority).depth();
  const Bytes sent = is_nic ? 0_B : fabric.switch_port(id).queue(priority).sent();
  if (depth + sent == 0_B && drops + pauses.pause_frames == 0 && pauses.paused == Time()) return {};

  const Policy& policy = lab.scenario.policy;
  const auto traffic_class = std::ranges::find(policy.classes, priority, &TrafficClass::priority);
  const bool has_class = traffic_class != policy.classes.end();
  Json json{{"port", lab.scenario.topology.port_name(id)},
            {"class", has_class                         ? traffic_class->name
                      : priority == policy.cnp_priority ? "(CNPs)"
                                                        : "(none)"},
            {"has_class", has_class},
            {"depth_bytes", depth.count()},
            {"drops", drops},
            {"pause_frames", pauses.pause_frames},
            {"paused_us", to_us(pauses.paused)}};
  if (is_nic) return json;
  json["sent_bytes"] = sent.count();
  const Thresholds& thresholds = fabric.switch_port(id).thresholds(priority);
  if (const Bytes fixed = fabric.switch_port(id).limit(priority).fixed;
      fixed != 0_B && lab.scenario.transport.kind == TransportKind::roce) {
    json["pfc_threshold_bytes"] = fixed.count();
  } else {
    json["pfc_alpha"] = thresholds.pfc_alpha;
  }
  if (has_class && traffic_class->marks) {
    json.update({{"marks", fabric.switch_port(id).queue(priority).marks()},
                 {"kmin_bytes", thresholds.kmin.count()},
                 {"kmax_bytes", thresholds.kmax.count()},
                 {"pmax", thresholds.pmax}});
  }
  return json;
}

// The slowest first, and how many there are in all.
Json describe_flows(Lab& lab) {
  Fabric& fabric = lab.run.fabric();
  std::vector<std::pair<uint64_t, QpId>> active;
  for (QpId qp = 0; qp < fabric.queue_pair_count(); ++qp) {
    if (fabric.is_active(qp) && !fabric.is_idle(qp))
      active.emplace_back(fabric.nic_of(qp).host_path().pace(qp).rate_bps, qp);
  }
  std::ranges::sort(active);
  const size_t all = active.size();
  active.resize(std::min(all, kMostFlowsShown));
  Json flows = Json::array();
  for (const auto& [rate, qp] : active) {
    const QueuePairSpec& spec = lab.plan.queue_pairs[qp];
    flows.push_back({{"from", lab.scenario.topology.rank_name(spec.rank)},
                     {"to", lab.scenario.topology.rank_name(spec.peer_rank)},
                     {"class", lab.scenario.policy.classes[spec.traffic_class].name},
                     {"pace_bps", rate},
                     {"cnps", fabric.nic_of(qp).host_path().usage(qp).cnps}});
  }
  return {{"flows", flows}, {"active_flows", all}};
}

}  // namespace

Json describe_setup(const Lab& lab) {
  Json json{{"engine_io", lab.options.data_path.engine_name()},
            {"ovs_ports", lab.options.data_path.ovs_name()},
            {"clock", lab.wall_clock ? "wall" : "lockstep"}};
  if (lab.wall_clock) {
    json.update({{"slowdown", lab.wall_clock->slowdown()},
                 {"worst_lateness_us", to_us(lab.wall_clock->lateness().worst)},
                 {"tolerance_us", to_us(lab.wall_clock->tolerance())},
                 {"overruns", lab.wall_clock->lateness().overruns}});
  }
  if (lab.containers)
    json["runtime"] = lab.containers->runtime() == Runtime::runc ? "runc" : "namespaces";

  return json;
}

Json describe_status(Lab& lab) {
  const Topology& topology = lab.scenario.topology;
  Json json = describe_setup(lab);
  json.update({{"name", lab.folder.name()},
               {"pid", lab.folder.record.pid},
               {"now_us", to_us(lab.now())},
               {"failure", lab.failure()},
               {"nic_rate_bps", topology.port(topology.node(0).ports[0]).link.rate.count()},
               {"changes", lab.changes.latest(ChangeLog::kShownInStatus)},
               {"warnings", lab.control.warnings()}});
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (topology.is_host(node)) {
      json["hosts"].push_back(describe_host(lab, node));
    } else {
      json["switches"].push_back(topology.node(node).name);
    }
  }
  if (lab.containers) {
    json.update({{"root", lab.options.containers->root.value_or("/")},
                 {"shared", lab.options.containers->shared}});
    if (const std::string& reason = lab.containers->fallback_reason(); !reason.empty()) {
      json["warnings"].push_back(
          "the hosts are plain namespaces, on the machine's own files, since " + reason);
    }
  }
  return json;
}

Json describe_traffic(Lab& lab) {
  Json json = describe_status(lab);
  json["queues"] = Json::array();
  for (PortId port = 0; port < lab.scenario.topology.port_count(); ++port) {
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (Json queue = describe_queue(lab, port, priority); !queue.is_null())
        json["queues"].push_back(std::move(queue));
    }
  }
  json.update(describe_flows(lab));
  return json;
}

}  // namespace weir::lab
