// The addresses that a fabric has on the wire, in host byte order.
#pragma once

#include <array>

#include "weir/core/topology/topology.h"

namespace weir {

using MacAddress = std::array<uint8_t, 6>;

// The hosts' NICs of one number, a rail, share a subnet.
inline constexpr uint8_t kRailPrefixLength = 15;

// h0's first NIC is 10.0.0.1 and h1's 10.0.0.2; second NICs start at 10.2.0.1.
uint32_t ip_address(const Topology& topology, PortId nic);

std::optional<PortId> nic_with_address(const Topology& topology, uint32_t address);

MacAddress mac_address(PortId port);
std::optional<PortId> nic_with_mac_address(const Topology& topology, const MacAddress& address);

// The lowest queue-pair numbers are reserved for management.
inline constexpr uint32_t kFirstQpNumber = 0x100;
constexpr uint32_t qp_number(QpId qp) { return kFirstQpNumber + qp; }

}  // namespace weir
