#pragma once

#include <algorithm>
#include <cmath>

#include "weir/core/config/transport.h"

namespace weir {

// What a reliable connection's messages come to on the wire, as amounts of fluid.
class WireSizes {
 public:
  explicit WireSizes(const TransportSettings& transport)
      : mtu_(static_cast<uint32_t>(transport.mtu.count())),
        ack_every_(transport.ack_every),
        header_((transport.framing.header + transport.framing.gap).over(1_B)),
        first_extra_((transport.framing.first_header - transport.framing.header).over(1_B)),
        ack_((transport.framing.ack + transport.framing.gap).over(1_B)),
        buffered_share_(1 - transport.framing.gap.over(1_B) / frame()) {}

  uint32_t packets_in(uint32_t payload) const { return (payload + mtu_ - 1) / mtu_; }
  double data(uint32_t payload) const {
    return payload + first_extra_ + header_ * packets_in(payload);
  }
  double acks(uint32_t payload) const {
    const uint32_t count = (packets_in(payload) + ack_every_ - 1) / ack_every_;
    return ack_ * count;
  }
  // What each switch stores before it forwards the end: a short packet waits for the one before.
  double longest_frame(uint32_t payload) const { return std::min(payload, mtu_) + header_; }
  double frame() const { return mtu_ + header_; }
  double payload_share() const { return mtu_ / frame(); }
  double ack() const { return ack_; }
  // Buffers and counters leave out the gaps between frames.
  double buffered_share() const { return buffered_share_; }
  Bytes frames_in(double fluid) const { return Bytes(std::llrint(fluid * buffered_share_)); }

 private:
  uint32_t mtu_;
  uint32_t ack_every_;
  double header_;
  double first_extra_;
  double ack_;
  double buffered_share_;
};

}  // namespace weir
