#include "weir/benchmarks/sonic_fabric.h"

#include <fmt/format.h>

namespace weir::bench {
namespace {

using Config = nlohmann::json;

constexpr const char* kSharedTables = R"({
  "SCHEDULER": {"weighted": {"type": "DWRR", "weight": "10"}, "first": {"type": "STRICT"}},
  "WRED_PROFILE": {"roce": {"ecn": "ecn_all", "wred_green_enable": "true", "green_drop_probability": "20",
                            "green_min_threshold": "1600000", "green_max_threshold": "6400000"}},
  "BUFFER_POOL": {
    "ingress_lossless_pool": {"type": "ingress", "mode": "dynamic", "size": "120000000", "xoff": "40000000"},
    "egress_lossless_pool": {"type": "egress", "mode": "static", "size": "165000000"}},
  "BUFFER_PROFILE": {
    "ingress_lossy_profile": {"pool": "ingress_lossless_pool", "size": "0", "dynamic_th": "3"},
    "egress_lossless_profile": {"pool": "egress_lossless_pool", "size": "0", "static_th": "165000000"},
    "pg_lossless_400000_5m_profile": {"pool": "ingress_lossless_pool", "size": "18796", "xon": "0",
                                      "xoff": "401574", "dynamic_th": "0"},
    "pg_lossless_400000_100m_profile": {"pool": "ingress_lossless_pool", "size": "18796", "xon": "0",
                                        "xoff": "546608", "dynamic_th": "0"}},
  "PFC_WD": {"GLOBAL": {"POLL_INTERVAL": "200"}}})";

Config switch_without_ports(const std::string& name, const char* type) {
  Config config = Config::parse(kSharedTables);
  config["DEVICE_METADATA"]["localhost"] = {{"hostname", name}, {"type", type}};
  for (int dscp = 0; dscp < 64; ++dscp)
    config["DSCP_TO_TC_MAP"]["fabric"][std::to_string(dscp)] = dscp == 26   ? "3"
                                                               : dscp == 48 ? "6"
                                                                            : "0";
  for (int priority = 0; priority < 8; ++priority) {
    const std::string own = std::to_string(priority);
    config["TC_TO_QUEUE_MAP"]["fabric"][own] = config["MAP_PFC_PRIORITY_TO_QUEUE"]["fabric"][own] =
        own;
    config["TC_TO_PRIORITY_GROUP_MAP"]["fabric"][own] = priority == 3 ? own : "0";
  }
  return config;
}

// Returns its name.
std::string add_port(Config& config, const std::string& cable) {
  const size_t number = 8 * config["PORT"].size();
  std::string port = fmt::format("Ethernet{}", number);
  config["PORT"][port] = {
      {"speed", "400000"},
      {"mtu", "9100"},
      {"admin_status", "up"},
      {"fec", "rs"},
      {"lanes", fmt::format("{},{},{},{}", number, number + 1, number + 2, number + 3)}};
  config["CABLE_LENGTH"]["fabric"][port] = cable;
  config["PORT_QOS_MAP"][port] = {{"dscp_to_tc_map", "fabric"}, {"tc_to_queue_map", "fabric"},
                                  {"tc_to_pg_map", "fabric"},   {"pfc_to_queue_map", "fabric"},
                                  {"pfc_enable", "3"},          {"pfcwd_sw_enable", "3"}};
  for (int queue = 0; queue < 8; ++queue)
    config["QUEUE"][fmt::format("{}|{}", port, queue)]["scheduler"] =
        queue == 6 ? "first" : "weighted";
  config["QUEUE"][port + "|3"]["wred_profile"] = "roce";
  config["BUFFER_PG"][port + "|0"]["profile"] = "ingress_lossy_profile";
  config["BUFFER_PG"][port + "|3"]["profile"] = "pg_lossless_400000_" + cable + "_profile";
  config["BUFFER_QUEUE"][port + "|3"]["profile"] = "egress_lossless_profile";
  config["PFC_WD"][port] = {
      {"action", "drop"}, {"detection_time", "200"}, {"restoration_time", "200"}};
  return port;
}

}  // namespace

std::map<std::string, Config> make_sonic_fabric(const SonicFabricShape& shape) {
  std::map<std::string, Config> all;
  for (int spine = 0; spine < shape.spines; ++spine)
    all[fmt::format("spine{}", spine)] =
        switch_without_ports(fmt::format("spine{}", spine), "LeafRouter");
  for (int leaf = 0; leaf < shape.leaves; ++leaf) {
    const std::string name = fmt::format("leaf{}", leaf);
    Config& own = all[name] = switch_without_ports(name, "ToRRouter");
    for (int host = 0; host < shape.hosts_per_leaf; ++host) {
      const std::string port = add_port(own, "5m");
      own["DEVICE_NEIGHBOR"][port] = {
          {"name", fmt::format("gpu{}", leaf / shape.rails * shape.hosts_per_leaf + host)},
          {"port", fmt::format("rail{}", leaf % shape.rails)}};
    }
    for (int uplink = 0; uplink < shape.uplinks; ++uplink) {
      const std::string spine =
          fmt::format("spine{}", (leaf * shape.uplinks + uplink) % shape.spines);
      const std::string near = add_port(own, "100m");
      const std::string far = add_port(all[spine], "100m");
      own["DEVICE_NEIGHBOR"][near] = {{"name", spine}, {"port", far}};
      all[spine]["DEVICE_NEIGHBOR"][far] = {{"name", name}, {"port", near}};
    }
  }
  return all;
}

}  // namespace weir::bench
