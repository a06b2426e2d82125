#include "weir/lab/session/switch_counters.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/error.h"

namespace weir::lab {
namespace {

Json count_queue(Lab& lab, PortId id, Priority priority) {
  Fabric& fabric = lab.run.fabric();
  SwitchPort& port = fabric.switch_port(id);
  const EgressQueue& queue = port.queue(priority);
  const FlowControlCounters own = port.flow_control().counters(lab.now(), priority);
  const FlowControlCounters peer =
      fabric.port(far_port(id)).flow_control().counters(lab.now(), priority);
  Json json{{"port", lab.scenario.topology.port_name(id)},
            {"priority", priority},
            {"data_packets", queue.data_delays().count()},
            {"sent_bytes", queue.sent().count()},
            {"depth_bytes", queue.depth().count()},
            {"drops", port.counters().drops_by_priority[priority]},
            {"marks", queue.marks()},
            {"pauses_sent", own.pause_frames},
            {"pauses_received", peer.pause_frames},
            {"paused_us", to_us(own.paused)},
            {"pausing_us", to_us(own.pausing)}};
  const std::vector<TrafficClass>& classes = lab.scenario.policy.classes;
  const auto found = std::ranges::find(classes, priority, &TrafficClass::priority);
  if (found == classes.end()) return json;
  json["class"] = found->name;
  json["lossless"] = found->lossless;
  if (!found->marks) return json;
  const Thresholds& thresholds = port.thresholds(priority);
  json.update({{"kmin_bytes", thresholds.kmin.count()},
               {"kmax_bytes", thresholds.kmax.count()},
               {"pmax", thresholds.pmax}});
  return json;
}

}  // namespace

Json describe_switch(Lab& lab, const std::string& name) {
  const Topology& topology = lab.scenario.topology;
  const std::optional<NodeId> node = topology.find_node(name);
  if (!node || topology.is_host(*node)) {
    throw InputError(fmt::format("lab '{}' has no switch '{}'; name one such as {}",
                                 lab.folder.name(), name,
                                 topology.node(topology.host_count()).name));
  }
  Json queues = Json::array();
  for (const PortId port : topology.node(*node).ports) {
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      Json queue = count_queue(lab, port, priority);
      if (queue.contains("class") || queue["sent_bytes"] != 0 || queue["drops"] != 0)
        queues.push_back(std::move(queue));
    }
  }
  return {{"switch", name}, {"now_us", to_us(lab.now())}, {"queues", std::move(queues)}};
}

}  // namespace weir::lab
