// What a real link, and a real switching chip, need to stay lossless. The facts are from SONiC's
// public platform tables; docs/reference/plan.md compares the sums with them.
#pragma once

#include <span>
#include <string_view>

#include "weir/core/units.h"

namespace weir {

// What a real peer may send between a pause frame's arrival and its stopping.
Bytes pause_response(Rate rate);
// The least that a real link needs. Chips that waste part of each cell need more.
Bytes least_headroom(Rate rate, Time round_trip, Bytes largest_frame);

struct Chip {
  enum class Maker : uint8_t { broadcom, nvidia };

  Bytes in_whole_cells(Bytes size) const;

  std::string_view name;
  std::string_view title;
  Maker maker;
  Rate capacity;  // of all its ports
  Bytes buffer;
  Bytes cell;
  Bytes reserve;       // of each lossless priority group
  double small_share;  // of the bytes, that its tables take to come in the most wasteful frames
  double alpha;        // of a lossless group
  Bytes pipeline{};    // what is inside it when it decides to pause,
  Time transit{};      // and more at each link's rate
};

std::span<const Chip> chips();

// The headroom of one priority group, term by term.
struct HeadroomSum {
  Bytes in_flight() const { return cable + reaction + frames + in_chip; }

  Bytes cable;     // both ways
  Bytes reaction;  // until the peer has stopped
  Bytes frames;    // that are under way at either end
  Bytes in_chip;
  double worst_waste = 1;  // of the buffer, by the frames that fit its cells worst
  double waste = 1;        // by the mix of frames
  Bytes margin{};
  Bytes total{};
};

HeadroomSum size_headroom(const Chip& chip, Rate rate, Time round_trip, Bytes largest_frame);

}  // namespace weir
