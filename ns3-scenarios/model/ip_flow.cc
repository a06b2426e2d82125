#include "weir/ns3-scenarios/model/ip_flow.h"

#include <algorithm>
#include <array>

#include "weir/core/big_endian.h"
#include "weir/core/random.h"
#include "weir/core/wire/ip_frame.h"

namespace weir::sim {
namespace {

// ns-3's packets have neither a VLAN tag nor a cgroup.
bool meets(const IpFlow& flow, const Match& rule) {
  const auto is_in = [](uint32_t address, const std::optional<Subnet>& subnet) {
    return !subnet || subnet->contains(IpAddress::v4(address));
  };
  const bool has_port =
      !rule.ports || (flow.has_ports && (rule.ports->contains(flow.source_port) ||
                                         rule.ports->contains(flow.destination_port)));
  return has_port && !rule.vlan && rule.cgroup.empty() &&
         rule.protocol.value_or(flow.protocol) == flow.protocol &&
         rule.dscp.value_or(dscp_of(flow.tos)) == dscp_of(flow.tos) &&
         is_in(flow.source, rule.source) && is_in(flow.destination, rule.destination) &&
         (is_in(flow.source, rule.subnet) || is_in(flow.destination, rule.subnet));
}

}  // namespace

std::optional<IpFlow> IpFlow::of(const ns3::Packet& packet) {
  constexpr uint32_t kLongestHeaderAndPorts = 64;
  constexpr uint64_t kMoreFragments = 0x2000;
  constexpr uint64_t kFragmentOffset = 0x1fff;
  std::array<uint8_t, kIp + kLongestHeaderAndPorts> start{};
  store_big_endian(start, kEtherType, 2, kIpv4);
  const std::span<const uint8_t> frame =
      std::span(start).first(kIp + packet.CopyData(&start[kIp], kLongestHeaderAndPorts));
  if (!has_ip_header(frame) || frame[kIp] >> 4U != 4) return std::nullopt;

  IpFlow flow;
  flow.source = static_cast<uint32_t>(load_big_endian(frame, kIpSource, 4));
  flow.destination = static_cast<uint32_t>(load_big_endian(frame, kIpDestination, 4));
  flow.protocol = IpProtocol{frame[kIpProtocol]};
  flow.tos = frame[kTos];
  const uint64_t fragment = load_big_endian(frame, kIp + 6, 2);
  const size_t ports = ip_header_end(frame);
  flow.is_fragment = (fragment & (kMoreFragments | kFragmentOffset)) != 0;
  flow.has_ports = (flow.protocol == IpProtocol::tcp || flow.protocol == IpProtocol::udp) &&
                   (fragment & kFragmentOffset) == 0 && ports + 4 <= frame.size();
  if (flow.has_ports) {
    flow.source_port = static_cast<uint16_t>(load_big_endian(frame, ports, 2));
    flow.destination_port = static_cast<uint16_t>(load_big_endian(frame, ports + 2, 2));
  }
  return flow;
}

uint32_t IpFlow::hash() const {
  const uint64_t ports = is_fragment ? 0 : uint64_t{source_port} << 16U | destination_port;
  return static_cast<uint32_t>(
      hash_of(uint64_t{source} << 32U | destination, ports << 8U | static_cast<uint8_t>(protocol)));
}

const TrafficClass* classify(const Policy& policy, const IpFlow& flow) {
  const TrafficClass* first = nullptr;
  for (const TrafficClass& each : policy.classes) {
    const auto rule =
        std::ranges::find_if(each.rules, [&](const Match& match) { return meets(flow, match); });
    if (rule == each.rules.end()) continue;
    if (rule->is_for_roce() && each.dscp == dscp_of(flow.tos)) return &each;
    if (first == nullptr) first = &each;
  }
  return first;
}

}  // namespace weir::sim
