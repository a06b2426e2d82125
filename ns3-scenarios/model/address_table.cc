#include "weir/ns3-scenarios/model/address_table.h"

#include <ns3/ipv4-route.h>
#include <ns3/ipv4-routing-protocol.h>
#include <ns3/ipv4.h>
#include <ns3/node.h>

namespace weir::sim {
namespace {

// The destination itself, unless the sender's route has a gateway.
ns3::Ipv4Address neighbour_towards(ns3::NetDevice& sender, ns3::Ipv4Address destination) {
  const auto ip = sender.GetNode()->GetObject<ns3::Ipv4>();
  if (!ip || !ip->GetRoutingProtocol()) return destination;
  ns3::Ipv4Header header;
  header.SetDestination(destination);
  ns3::Socket::SocketErrno error{};
  const auto route = ip->GetRoutingProtocol()->RouteOutput(nullptr, header, &sender, error);
  return !route || route->GetGateway().IsAny() ? destination : route->GetGateway();
}

}  // namespace

PortId AddressTable::next_hop(ns3::NetDevice& sender, ns3::Ipv4Address destination) {
  if (const PortId nic = find(destination); nic != kNoPort) return nic;
  const ns3::Ipv4Address neighbour = neighbour_towards(sender, destination);
  if (find(neighbour) == kNoPort) read_addresses();  // ns-3 tells a device of no new one
  return find(neighbour);
}

PortId AddressTable::find(ns3::Ipv4Address address) const {
  const auto found = by_address_.find(address.Get());
  return found == by_address_.end() ? kNoPort : found->second;
}

void AddressTable::read_addresses() {
  by_address_.clear();
  for (const auto& [nic, device] : nics_) {
    const auto ip = device->GetNode()->GetObject<ns3::Ipv4>();
    const int32_t found = ip ? ip->GetInterfaceForDevice(device) : -1;
    if (found < 0) continue;
    const auto interface = static_cast<uint32_t>(found);
    for (uint32_t i = 0; i < ip->GetNAddresses(interface); ++i)
      by_address_.emplace(ip->GetAddress(interface, i).GetLocal().Get(), nic);
  }
}

}  // namespace weir::sim
