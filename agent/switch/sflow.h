// sFlow version 5, as far as it carries the headers of sampled packets.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "weir/core/telemetry/readings.h"
#include "weir/os/fd.h"

namespace weir::agent {

struct PacketSample {
  uint32_t input = 0;  // the ifIndex of the port by which it came in
  uint32_t sampling_rate = 0;
  uint32_t frame_length = 0;
  std::vector<uint8_t> header{};  // from the Ethernet addresses on

  bool operator==(const PacketSample&) const = default;
};

// Those of a datagram, up to where it is malformed.
std::vector<PacketSample> decode_sflow(std::span<const uint8_t> datagram);
std::vector<uint8_t> encode_sflow(const PacketSample& sample);

struct SampledRoce {
  FlowKey key;
  uint8_t dscp;
};
// Nothing unless it is RoCE over IPv4.
std::optional<SampledRoce> roce_in(std::span<const uint8_t> header);

// A UDP port on loopback.
class SflowSocket {
 public:
  // Throws InputError if it is taken.
  explicit SflowSocket(uint16_t port);

  // What has arrived, without waiting.
  std::vector<PacketSample> receive();
  // To another such port.
  void send(uint16_t port, const PacketSample& sample);

 private:
  os::Fd socket_;
};

}  // namespace weir::agent
