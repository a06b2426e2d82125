// The fabric as OVS sees it: a bridge for each switch, with a port for each link and a Queue row
// for each class of each port.
//
// OVS polls every device on every turn of its loop, so the engine has only a few: the lanes of a
// trunk, on a bridge of its own. Patch ports join that bridge to the switches, and a VLAN tag says
// which port a frame enters or leaves by. Frames go in by any lane, and come back by the first.
#pragma once

#include <filesystem>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/lab/ovs/rows.h"

namespace weir::lab {

inline constexpr const char* kTrunkBridge = "cabling";
inline constexpr uint16_t kDropVlan = 4094;

// Switch ports have VLANs from 1, in the order of Topology::switch_ports().
class VlanMap {
 public:
  explicit VlanMap(const Topology& topology);
  uint16_t vlan_of(PortId port) const { return vlans_[port]; }
  // kNoPort for any other VLAN.
  PortId port_of(uint16_t vlan) const { return vlan < ports_.size() ? ports_[vlan] : kNoPort; }

 private:
  std::vector<PortId> ports_;
  std::vector<uint16_t> vlans_;
};

// The names that OVS's bridges and ports will have, of which no two may be the same.
std::vector<std::string> ovs_names(const Topology& topology);

// Returns once ovs-vswitchd has built them. The switches' flow tables are left to the controller.
void create_bridges(const OvsDaemons& ovs, const Scenario& scenario,
                    std::span<const OvsDevice> lanes);

}  // namespace weir::lab
