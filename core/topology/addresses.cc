#include "weir/core/topology/addresses.h"

namespace weir {
namespace {
constexpr uint32_t kFirstAddress = 0x0a000001;
constexpr uint32_t kAddressesPerRail = 1U << 17U;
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

}  // namespace weir
