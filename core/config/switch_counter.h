#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir {

// What a SONiC switch counts for one priority of one port.
enum class SwitchCounter : uint8_t {
  // These only grow.
  sent_bytes,
  sent_packets,
  drops,
  marks,
  pauses_received,
  pauses_sent,
  paused_us,
  // These are of the moment.
  occupancy,
  watermark,
  watchdog,  // 1 while it holds the queue to be in a storm
};
inline constexpr std::array<std::string_view, 10> kSwitchCounterNames{
    "sent_bytes",  "sent_packets", "drops",     "marks",     "pauses_received",
    "pauses_sent", "paused_us",    "occupancy", "watermark", "watchdog"};
inline constexpr size_t kSwitchCounters = kSwitchCounterNames.size();
inline constexpr size_t kGrowingCounters = static_cast<size_t>(SwitchCounter::occupancy);

}  // namespace weir
