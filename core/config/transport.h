// What a scenario says of its transport.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "weir/core/config/nic_profile.h"
#include "weir/core/config/queue_pair.h"
#include "weir/core/framing.h"

namespace weir {

enum class TransportKind : uint8_t { roce, infiniband, uec, tcp };

constexpr std::string_view name_of(TransportKind kind) {
  return std::array{"roce", "infiniband", "uec", "tcp"}[static_cast<size_t>(kind)];
}

inline constexpr Bytes kCreditBlock = 64_B;

struct InfinibandSettings {
  // Of each virtual lane at each receiver. If it is left out, lane_buffer() chooses.
  std::optional<Bytes> lane_buffer;
};

struct UecSettings {
  Time base_round_trip;  // of the longest path
  Time target_delay;
  uint32_t paths = 64;  // entropy values
  bool trims = true;
  Priority control_priority = 0;  // of ACKs, NACKs and trimmed packets
};

struct TcpSettings {
  enum class Control : uint8_t { cubic, dctcp };
  Control control = Control::cubic;
  uint32_t initial_window = 10;  // segments
};

struct TransportSettings {
  Bytes mtu = 4096_B;  // payload
  uint32_t ack_every = 8;
  Bytes window;  // 0: none
  Time timeout = 10_ms;
  Time reduction_timeout = timeout;  // a sum in the switches waits for its slowest member too
  uint32_t retries = 7;
  Framing framing{};
  Bytes trailer{};  // the most that a host's path adds to a frame
  TransportKind kind = TransportKind::roce;
  bool expects_disorder = false;  // so an RC receiver keeps the packets that come early
  NicProfile nic{};               // ideal, unless the kind is RoCE
  InfinibandSettings infiniband{};
  UecSettings uec{};
  TcpSettings tcp{};

  Bytes largest_frame() const {
    return std::max(framing.data_frame(mtu, true), framing.data_frame(mtu, false)) + trailer;
  }
  bool is_reliable_connection() const {
    return kind == TransportKind::roce || kind == TransportKind::infiniband;
  }
  Bytes mtu_of(const QueuePairSpec& spec) const { return spec.mtu != 0 ? Bytes(spec.mtu) : mtu; }
  Time timeout_of(const QueuePairSpec& spec) const {
    return is_reliable_connection() && spec.timeout != Time() ? spec.timeout : timeout;
  }
  // Ultra Ethernet's starts short, and doubles while nothing at all comes back.
  Time timeout_after(uint32_t timeouts_in_a_row) const {
    constexpr uint32_t kMostDoublings = 10;
    return timeout * (int64_t{1} << std::min(timeouts_in_a_row, kMostDoublings));
  }
  // Whether its hosts give each packet a path of its own.
  bool sprays() const { return kind == TransportKind::uec; }
  bool trims() const { return kind == TransportKind::uec && uec.trims; }
};

}  // namespace weir
