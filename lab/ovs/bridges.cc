#include "weir/lab/ovs/bridges.h"

#include "weir/sdn-controller/drivers/ovs/flow_tables.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"

namespace weir::lab {
namespace {

// On the trunk bridge a switch port's patch has its VLAN's number, and these come after.
constexpr uint32_t kFirstLane = 5000;
constexpr uint32_t kFirstDropPatch = 5100;

std::string drop_port_name(const std::string& bridge) { return bridge + "-drop"; }
std::string trunk_end_of(const std::string& patch) { return "to." + patch; }

// Every row, and the trunk bridge's flows to go with them.
class Blueprint : public OvsRows {
 public:
  Blueprint(const Scenario& scenario, std::span<const OvsDevice> lanes)
      : scenario_(scenario), vlans_(scenario.topology) {
    const Topology& topology = scenario.topology;
    for (uint32_t i = 0; i < lanes.size(); ++i)
      trunk_ports_.push_back(add_device(lanes[i], kFirstLane + i));
    for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
      add_switch(node);
    add_bridge(kTrunkBridge, trunk_ports_);
  }

  const std::vector<sdn::FlowRule>& trunk_flows() const { return trunk_flows_; }

 private:
  // Returns the switch's end. What leaves by it reaches the engine tagged with `vlan`.
  Json add_patch(const std::string& name, uint32_t number, uint32_t trunk_number, uint16_t vlan,
                 Json port = Json::object()) {
    const auto end = [](const std::string& peer, uint32_t ofport) {
      return Json{{"type", "patch"},
                  {"ofport_request", ofport},
                  {"options", sdn::Ovsdb::encode_map({{"peer", peer}})}};
    };
    const std::string trunk_name = trunk_end_of(name);
    trunk_ports_.push_back(add_port(trunk_name, end(name, trunk_number)));
    trunk_flows_.push_back({.priority = 1,
                            .match = {.in_port = trunk_number},
                            .push_vlan = vlan,
                            .output = kFirstLane});
    return add_port(name, end(trunk_name, number), std::move(port));
  }

  Json add_queues(PortId port) {
    const Policy& policy = scenario_.policy;
    Json queues = Json::array();
    for (ClassId id = 0; id < policy.class_count(); ++id) {
      const sdn::StringMap row = sdn::initial_queue_row(scenario_.topology, policy, {port, id});
      queues.push_back(
          Json::array({policy.classes[id].priority,
                       insert("Queue", {{"external_ids", sdn::Ovsdb::encode_map(row)}})}));
    }
    // linux-noop: OVS keeps the rows and leaves queueing to someone else.
    return insert("QoS", {{"type", "linux-noop"}, {"queues", Json::array({"map", queues})}});
  }

  void add_switch(NodeId node) {
    const Topology& topology = scenario_.topology;
    const std::string& name = topology.node(node).name;
    Json ports = Json::array();
    for (const PortId port : topology.node(node).ports) {
      const uint16_t vlan = vlans_.vlan_of(port);
      ports.push_back(add_patch(topology.port_name(port), sdn::openflow_port(topology, port), vlan,
                                vlan, {{"qos", add_queues(port)}}));
      trunk_flows_.push_back({.match = {.vlan = vlan}, .pop_vlan = true, .output = vlan});
    }
    ports.push_back(add_patch(drop_port_name(name), sdn::kDropPort,
                              kFirstDropPatch + node - topology.host_count(), kDropVlan));
    add_bridge(name, ports);
  }

  const Scenario& scenario_;
  VlanMap vlans_;

  Json trunk_ports_ = Json::array();
  std::vector<sdn::FlowRule> trunk_flows_;
};

}  // namespace

VlanMap::VlanMap(const Topology& topology) : ports_{kNoPort}, vlans_(topology.port_count()) {
  for (const PortId port : topology.switch_ports()) {
    vlans_[port] = static_cast<uint16_t>(ports_.size());
    ports_.push_back(port);
  }
}

std::vector<std::string> ovs_names(const Topology& topology) {
  std::vector<std::string> names{kTrunkBridge};
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    names.insert(names.end(), {topology.node(node).name, drop_port_name(topology.node(node).name)});
    for (const PortId port : topology.node(node).ports) names.push_back(topology.port_name(port));
  }
  return names;
}

void create_bridges(const OvsDaemons& ovs, const Scenario& scenario,
                    std::span<const OvsDevice> lanes) {
  Blueprint blueprint(scenario, lanes);
  blueprint.commit(ovs);
  sdn::OpenFlow(ovs.folder(), kTrunkBridge).change({}, blueprint.trunk_flows());
}

}  // namespace weir::lab
