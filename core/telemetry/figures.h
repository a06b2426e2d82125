// The figures that a sample may lack. One that is missing is unknown, and never 0: its member holds
// no value, and a rule that needs it (sdn-controller/guards/needs.h) draws no conclusion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace weir {

enum class Figure : uint8_t {
  // Of a queue.
  depth,
  watermark,
  packets,
  waited_over,
  marks,
  drops,
  pause_frames,
  paused,
  pausing,
  watchdog,
  pool_used,
  thresholds,
  // Of either.
  sent,
  // Of a flow.
  cnps,
  backlogged,
  rate,
  limit,
};
inline constexpr size_t kFigureCount = static_cast<size_t>(Figure::limit) + 1;

class Figures {
 public:
  constexpr Figures() = default;
  constexpr Figures(std::initializer_list<Figure> figures) {
    for (const Figure figure : figures) bits_ |= 1U << static_cast<unsigned>(figure);
  }

  constexpr bool has_any_of(Figures others) const { return (bits_ & others.bits_) != 0; }
  constexpr void add(Figures others) { bits_ |= others.bits_; }
  constexpr void remove(Figures others) { bits_ &= ~others.bits_; }

 private:
  uint32_t bits_ = 0;
};

}  // namespace weir
