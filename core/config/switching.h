// What a scenario says of how switches move packets.
#pragma once

#include <array>
#include <optional>

#include "weir/core/framing.h"

namespace weir {

enum class LoadBalancing : uint8_t { ecmp, flowlet, adaptive, spray };

struct ScheduledSettings {
  Bytes cell = 256_B;  // payload
  Bytes credit;        // no less than a frame
  Framing cell_framing{.header = 8_B, .gap = 0_B, .tick = Time()};
};

using LaneMap = std::array<Priority, kPriorities>;

struct SwitchingSettings {
  std::optional<ScheduledSettings> scheduled;
  LoadBalancing balancing = LoadBalancing::ecmp;
  Time flowlet_gap = 256_us;
  // Routes that could otherwise deadlock take part of their way on a spare priority. This has it
  // for each lossless priority, and has the priority itself where none is needed.
  LaneMap second_lanes{0, 1, 2, 3, 4, 5, 6, 7};

  bool has_second_lanes() const { return second_lanes != SwitchingSettings().second_lanes; }
  // With their second lanes.
  PriorityMask lanes_of(PriorityMask priorities) const {
    PriorityMask lanes = priorities;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if ((priorities & mask_of(priority)) != 0) lanes |= mask_of(second_lanes[priority]);
    }
    return lanes;
  }
};

}  // namespace weir
