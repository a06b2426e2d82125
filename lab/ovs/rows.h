#pragma once

#include "weir/json/json.h"
#include "weir/lab/ovs/daemons.h"

namespace weir::lab {

// A port of OVS that frames really pass through.
struct OvsDevice {
  enum class Type : uint8_t {
    tap,
    system,          // OVS's packet socket on a veth
    af_xdp,          // on a veth, served by OVS's main loop
    af_xdp_polling,  // likewise, by a thread that takes a whole core
  };

  // In the namespace of OVS, in which it creates the veth if it needs one.
  OvsDevice(Type of_type, const std::string& name, uint32_t largest_frame,
            const NetworkNamespace& home);

  Type type;
  std::string outer_name;  // of the interface that we send on
  std::string ovs_name;
  uint32_t mtu;
};

// The first rows of a new database, inserted in one transaction. Each call returns a reference to
// its row.
class OvsRows {
 public:
  Json insert(const char* table, Json row);
  Json add_port(const std::string& name, Json interface, Json port = Json::object());
  Json add_device(const OvsDevice& device, uint32_t number);
  void add_bridge(const std::string& name, const Json& ports);
  // Returns once ovs-vswitchd has built them all.
  void commit(const OvsDaemons& ovs);

 private:
  Json operations_ = Json::array();
  Json bridges_ = Json::array();
};

}  // namespace weir::lab
