#pragma once

#include <ns3/ipv4-address.h>
#include <ns3/net-device.h>

#include <unordered_map>
#include <utility>
#include <vector>

#include "weir/core/ids.h"

namespace weir::sim {

// Which NIC has an IP address, whoever assigned it. It stands in for ARP, since the fabric has no
// broadcast.
class AddressTable {
 public:
  void add(PortId nic, ns3::NetDevice& device) { nics_.emplace_back(nic, &device); }
  // The destination's NIC, or that of the sender's gateway to it. kNoPort if there is neither.
  PortId next_hop(ns3::NetDevice& sender, ns3::Ipv4Address destination);

 private:
  PortId find(ns3::Ipv4Address address) const;
  void read_addresses();

  std::vector<std::pair<PortId, ns3::NetDevice*>> nics_;
  std::unordered_map<uint32_t, PortId> by_address_;
};

}  // namespace weir::sim
