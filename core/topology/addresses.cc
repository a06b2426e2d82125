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

MacAddress mac_address(PortId port) {
  const auto byte = [&](unsigned shift) { return static_cast<uint8_t>(port >> shift); };
  return {0x02, 0x00, byte(24), byte(16), byte(8), byte(0)};  // locally administered
}

}  // namespace weir
