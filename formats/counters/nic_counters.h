// The files of an mlx5 NIC's hw_counters that tell of congestion and loss.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace weir::formats::counters {

using NicCounters = std::map<std::string, uint64_t, std::less<>>;

struct NicCounter {
  std::string_view name;
  std::string_view meaning;
  bool is_of_loss;
};

inline constexpr std::string_view kCnpsHandled = "rp_cnp_handled";
inline constexpr auto kNicCounters = std::to_array<NicCounter>({
    {kCnpsHandled, "CNPs slowed its senders", false},
    {"rp_cnp_ignored", "CNPs were ignored, so DCQCN is off for some priority", false},
    {"np_ecn_marked_roce_packets", "marked packets came in", false},
    {"np_cnp_sent", "CNPs went out", false},
    {"out_of_sequence", "packets came in out of sequence", true},
    {"packet_seq_err", "NAKs told it of a gap in what it sent", true},
    {"local_ack_timeout_err", "waits for an ACK timed out", true},
    {"roce_adp_retrans", "packets were sent again early", true},
    {"out_of_buffer", "packets found no receive buffer posted", false},
});

// What a counter has gained. Most have 32 bits, so one that was nearly full and is now small has
// wrapped. Any other that is smaller was reset.
constexpr uint64_t growth_of_nic_counter(uint64_t before, uint64_t now) {
  constexpr uint64_t kWrap = uint64_t{1} << 32U;
  if (now >= before) return now - before;
  return before < kWrap && now + kWrap - before < kWrap / 4 ? now + kWrap - before : now;
}

}  // namespace weir::formats::counters
