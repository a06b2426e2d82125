#include "weir/lab/ovs/bridges.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/sdn-controller/flow_tables.h"
#include "weir/sdn-controller/ovs/queue_table.h"

namespace weir::lab {
namespace {

using sdn::Json;

constexpr const char* kTrunkBridge = "cabling";
// On the trunk bridge a switch port's patch has its VLAN's number, and these come after.
constexpr uint32_t kTapPort = 5000;
constexpr uint32_t kFirstDropPatch = 5001;
constexpr std::chrono::seconds kBuildPatience{120};

Json set_of(const Json& members) { return Json::array({"set", members}); }

// One transaction that inserts every row, and the trunk bridge's flows to go with it.
class Blueprint {
 public:
  Blueprint(const Scenario& scenario, uint32_t trunk_mtu)
      : scenario_(scenario), vlans_(scenario.topology) {
    const Topology& topology = scenario.topology;
    trunk_ports_.push_back(
        add_port(kTrunkInterface,
                 {{"type", "tap"}, {"ofport_request", kTapPort}, {"mtu_request", trunk_mtu}}));
    Json bridges = Json::array();
    for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
      bridges.push_back(add_switch(node));
    }
    bridges.push_back(add_bridge(kTrunkBridge, trunk_ports_));
    // ovsdb-tool leaves the database without its root row.
    insert("Open_vSwitch", {{"bridges", set_of(bridges)}, {"next_cfg", 1}});
  }

  const Json& operations() const { return operations_; }
  const std::vector<sdn::FlowRule>& trunk_flows() const { return trunk_flows_; }

 private:
  Json insert(const char* table, Json row) {
    const std::string name = fmt::format("row{}", operations_.size());
    operations_.push_back(
        {{"op", "insert"}, {"table", table}, {"uuid-name", name}, {"row", std::move(row)}});
    return Json::array({"named-uuid", name});
  }

  Json add_port(const std::string& name, Json interface, Json port = Json::object()) {
    interface["name"] = name;
    port["name"] = name;
    port["interfaces"] = insert("Interface", std::move(interface));
    return insert("Port", std::move(port));
  }

  Json add_bridge(const std::string& name, const Json& ports) {
    return insert("Bridge", {{"name", name},
                             {"datapath_type", "netdev"},
                             {"fail_mode", "secure"},
                             {"ports", set_of(ports)}});
  }

  // Returns the switch's end. What leaves by it reaches the engine tagged with `vlan`.
  Json add_patch(const std::string& name, uint32_t number, uint32_t trunk_number, uint16_t vlan,
                 Json port = Json::object()) {
    const auto end = [](const std::string& peer, uint32_t ofport) {
      return Json{{"type", "patch"},
                  {"ofport_request", ofport},
                  {"options", sdn::Ovsdb::encode_map({{"peer", peer}})}};
    };
    const std::string trunk_name = "to-" + name;
    trunk_ports_.push_back(add_port(trunk_name, end(name, trunk_number)));
    trunk_flows_.push_back(
        {.match = {.in_port = trunk_number}, .push_vlan = vlan, .output = kTapPort});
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

  Json add_switch(NodeId node) {
    const Topology& topology = scenario_.topology;
    const std::string& name = topology.node(node).name;
    Json ports = Json::array();
    for (const PortId port : topology.node(node).ports) {
      const uint16_t vlan = vlans_.vlan_of(port);
      ports.push_back(add_patch(topology.port_name(port), sdn::openflow_port(topology, port), vlan,
                                vlan, {{"qos", add_queues(port)}}));
      trunk_flows_.push_back(
          {.match = {.in_port = kTapPort, .vlan = vlan}, .pop_vlan = true, .output = vlan});
    }
    ports.push_back(add_patch(name + "-drop", sdn::kDropPort,
                              kFirstDropPatch + node - topology.host_count(), kDropVlan));
    return add_bridge(name, ports);
  }

  const Scenario& scenario_;
  VlanMap vlans_;
  Json operations_ = Json::array();
  Json trunk_ports_ = Json::array();
  std::vector<sdn::FlowRule> trunk_flows_;
};

void await_bridges(sdn::Ovsdb& database) {
  const Json everywhere = Json::array();
  const Json applied{{"op", "wait"},        {"table", "Open_vSwitch"},
                     {"where", everywhere}, {"columns", Json::array({"cur_cfg"})},
                     {"until", "=="},       {"rows", Json::array({{{"cur_cfg", 1}}})}};
  const Json failed{{"op", "select"},
                    {"table", "Interface"},
                    {"where", Json::array({Json::array({"error", "!=", set_of(Json::array())})})},
                    {"columns", Json::array({"error"})}};
  const Json errors =
      database.transact(Json::array({applied, failed}), os::Deadline(kBuildPatience))[1]["rows"];
  if (!errors.empty()) throw RunError("OVS could not add a port: " + errors[0]["error"].dump());
}

}  // namespace

VlanMap::VlanMap(const Topology& topology) : ports_{kNoPort}, vlans_(topology.port_count()) {
  for (const PortId port : topology.switch_ports()) {
    vlans_[port] = static_cast<uint16_t>(ports_.size());
    ports_.push_back(port);
  }
}

void create_bridges(const std::filesystem::path& ovs_folder, const Scenario& scenario,
                    uint32_t trunk_mtu) {
  const Blueprint blueprint(scenario, trunk_mtu);
  sdn::Ovsdb database(ovs_folder);
  database.transact(blueprint.operations());
  await_bridges(database);
  sdn::OpenFlow(ovs_folder, kTrunkBridge).change({}, blueprint.trunk_flows());
}

}  // namespace weir::lab
