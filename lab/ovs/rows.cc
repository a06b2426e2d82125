#include "weir/lab/ovs/rows.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/lab/net/links.h"
#include "weir/sdn-controller/drivers/ovs/ovsdb.h"

namespace weir::lab {
namespace {

constexpr std::chrono::seconds kBuildTimeout{120};

Json set_of(const Json& members) { return Json::array({"set", members}); }

void await_bridges(sdn::Ovsdb& database, const OvsDaemons& ovs) {
  const auto is_built = std::make_shared<bool>(false);
  database.watch("Open_vSwitch", Json::array({"cur_cfg"}),
                 [is_built](const std::string& /*uuid*/, const Json& row) {
                   *is_built = row.at("cur_cfg") == 1;
                 });
  os::Deadline(kBuildTimeout)
      .wait_until(
          [&] {
            ovs.check_running();
            database.poll();
            return *is_built;
          },
          "ovs-vswitchd to build the bridges");
  const Json failed{{"op", "select"},
                    {"table", "Interface"},
                    {"where", Json::array({Json::array({"error", "!=", set_of(Json::array())})})},
                    {"columns", Json::array({"error"})}};
  const Json errors = database.transact(Json::array({failed}))[0]["rows"];
  if (!errors.empty()) throw RunError("OVS could not add a port: " + errors[0]["error"].dump());
}

}  // namespace

OvsDevice::OvsDevice(Type of_type, const std::string& name, uint32_t largest_frame,
                     const NetworkNamespace& home)
    : type(of_type),
      outer_name(name),
      ovs_name(type == Type::tap ? name : name + ".ovs"),
      mtu(largest_frame) {
  if (type == Type::tap) return;
  create_veth(outer_name, {ovs_name, mac_address(kNoPort), home}, mtu);
  bring_up(ovs_name);
}

Json OvsRows::insert(const char* table, Json row) {
  const std::string name = fmt::format("row{}", operations_.size());
  operations_.push_back(
      {{"op", "insert"}, {"table", table}, {"uuid-name", name}, {"row", std::move(row)}});
  return Json::array({"named-uuid", name});
}

Json OvsRows::add_port(const std::string& name, Json interface, Json port) {
  interface["name"] = name;
  port["name"] = name;
  port["interfaces"] = insert("Interface", std::move(interface));
  return insert("Port", std::move(port));
}

Json OvsRows::add_device(const OvsDevice& device, uint32_t number) {
  constexpr std::array kTypes{"tap", "system", "afxdp-nonpmd", "afxdp"};
  Json row{{"type", kTypes[static_cast<size_t>(device.type)]},
           {"ofport_request", number},
           {"mtu_request", device.mtu}};
  if (device.type >= OvsDevice::Type::af_xdp) {
    row["options"] = sdn::Ovsdb::encode_map({{"xdp-mode", "generic"}});
  }
  return add_port(device.ovs_name, std::move(row));
}

void OvsRows::add_bridge(const std::string& name, const Json& ports) {
  bridges_.push_back(insert("Bridge", {{"name", name},
                                       {"datapath_type", "netdev"},
                                       {"fail_mode", "secure"},
                                       {"ports", set_of(ports)}}));
}

void OvsRows::commit(const OvsDaemons& ovs) {
  // ovsdb-tool leaves the database without its root row.
  insert("Open_vSwitch", {{"bridges", set_of(bridges_)}, {"next_cfg", 1}});
  sdn::Ovsdb database(ovs.folder());
  database.transact(operations_);
  await_bridges(database, ovs);
}

}  // namespace weir::lab
