#include "weir/ns3-scenarios/helper/internet_stack.h"

#include <fmt/format.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/ipv4.h>

#include "weir/core/error.h"
#include "weir/core/topology/addresses.h"

namespace weir::sim {

void install_ipv4(const Topology& topology, NodeId host, const ns3::Ptr<ns3::Node>& node) {
  if (node->GetObject<ns3::Ipv4>()) {
    throw InputError(fmt::format(
        "{} has an internet stack already; either call install_internet_stack() alone, or use "
        "InternetStackHelper and Ipv4AddressHelper",
        topology.node(host).name));
  }
  const ns3::Ipv4StaticRoutingHelper routing;
  ns3::InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.SetRoutingHelper(routing);
  stack.Install(node);

  const auto ip = node->GetObject<ns3::Ipv4>();
  const ns3::Ipv4Mask rail(UINT32_MAX << (32U - kRailPrefixLength));
  const ns3::Ipv4Mask all_rails("255.0.0.0");
  for (const PortId nic : topology.node(host).ports) {
    const uint32_t index = topology.port(nic).index;
    const ns3::Ipv4Address address(ip_address(topology, nic));
    const uint32_t interface = ip->AddInterface(node->GetDevice(index));
    ip->AddAddress(interface, {address, rail});
    ip->SetUp(interface);
    // For a socket that is bound to this NIC. The first also serves the rails that the host lacks.
    routing.GetStaticRouting(ip)->AddNetworkRouteTo(address.CombineMask(all_rails), all_rails,
                                                    interface, index);
  }
}

}  // namespace weir::sim
