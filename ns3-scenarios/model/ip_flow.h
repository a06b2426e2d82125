#pragma once

#include <ns3/packet.h>

#include <optional>

#include "weir/core/config/policy.h"

namespace weir::sim {

// What hosts and switches read of an IPv4 packet.
struct IpFlow {
  // The packet begins with its IP header. Nothing if that is not a whole one.
  static std::optional<IpFlow> of(const ns3::Packet& packet);

  // For ECMP. All the fragments of a datagram have the same.
  uint32_t hash() const;

  uint32_t source = 0;
  uint32_t destination = 0;
  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  IpProtocol protocol{};
  uint8_t tos = 0;
  bool has_ports = false;
  bool is_fragment = false;
};

// By the policy's rules, as a host's eBPF has them. Null if none takes it.
const TrafficClass* classify(const Policy& policy, const IpFlow& flow);

}  // namespace weir::sim
