// The fields of Ultra Ethernet's packets that the model acts on.
#pragma once

#include <array>
#include <cstdint>

namespace weir {

// A trimmed packet keeps it.
struct UecData {
  uint32_t psn = 0;
  uint16_t payload_bytes = 0;
  uint8_t entropy = 0;
  uint8_t attempt = 0;
  bool last = false;
  bool ack_requested = false;
};

// It names the packet that caused it, and the others that have come since the last one.
struct UecAnswer {
  static constexpr uint32_t kMostNamed = 4;

  uint32_t expected = 0;  // all before this have come
  uint32_t psn = 0;
  std::array<int16_t, kMostNamed - 1> others{};  // counted from `psn`
  uint8_t entropy = 0;
  uint8_t attempt : 6 = 0;
  bool is_nack : 1 = false;
  bool is_marked : 1 = false;
};

inline constexpr uint8_t kUecAttemptMask = 63;

// How far one packet number lies ahead of another, given that they wrap.
constexpr int32_t uec_distance(uint64_t from, uint64_t to) {
  return static_cast<int32_t>(to - from);
}

}  // namespace weir
