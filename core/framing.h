#pragma once

#include "weir/core/packet.h"

namespace weir {

// What frames cost on the wire. The defaults are RoCEv2's; other values match other simulators.
struct Framing {
  static constexpr Bytes kRoceHeader = 58_B + kFcs;  // Ethernet, IPv4, UDP, BTH and ICRC

  Bytes header = kRoceHeader;
  Bytes first_header = kRoceHeader + 16_B;  // a WRITE begins with a RETH
  Bytes ack = kRoceHeader + 4_B;
  Bytes gap = kPreambleAndGap;
  Time tick;  // if not 0, the time to send a frame is rounded down to a multiple of it

  bool operator==(const Framing&) const = default;

  // Payloads are padded to a multiple of 4 bytes.
  Bytes data_frame(Bytes payload, bool first) const {
    return (payload + 3_B) / 4 * 4 + (first ? first_header : header);
  }

  Time duration(Bytes frame, Rate rate) const {
    const Time exact = time_to_send(frame + gap, rate);
    return tick == Time() ? exact : Time(exact.count() - exact.count() % tick.count());
  }
};

inline constexpr Bytes kImmediateHeader = 4_B;
inline constexpr Bytes kCnpFrame = Framing::kRoceHeader + 16_B;

}  // namespace weir
