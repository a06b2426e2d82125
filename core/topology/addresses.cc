#include "weir/core/topology/addresses.h"

#include "weir/core/big_endian.h"

namespace weir {
namespace {
constexpr uint32_t kFirstAddress = 0x0a000001;
constexpr uint32_t kAddressesPerRail = 1U << (32U - kRailPrefixLength);
}  // namespace

uint32_t ip_address(const Topology& topology, PortId nic) {
  const PortInfo& port = topology.port(nic);
  return kFirstAddress + port.index * kAddressesPerRail + port.node;
}

std::optional<PortId> nic_with_address(const Topology& topology, uint32_t address) {
  const NodeId host = (address - kFirstAddress) % kAddressesPerRail;
  const uint32_t index = (address - kFirstAddress) / kAddressesPerRail;
  if (!topology.is_host(host) || index >= topology.node(host).ports.size()) return std::nullopt;
  return topology.node(host).ports[index];
}

MacAddress mac_address(PortId port) {
  const auto byte = [&](unsigned shift) { return static_cast<uint8_t>(port >> shift); };
  return {0x02, 0x00, byte(24), byte(16), byte(8), byte(0)};  // locally administered
}

std::optional<PortId> nic_with_mac_address(const Topology& topology, const MacAddress& address) {
  const auto port = static_cast<PortId>(load_big_endian(address, 2, 4));
  if (address != mac_address(port) || port >= topology.port_count() || !topology.is_nic(port))
    return std::nullopt;
  return port;
}

}  // namespace weir
