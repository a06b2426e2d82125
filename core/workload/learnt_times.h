#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "weir/core/units.h"

namespace weir {

// What one group's call has taken when it had its links to itself: for each member, the time from
// the last entry to its exit.
//
// That depends on the skew between the first entry and the last, which sets the order of the
// messages. With none it is always the same. Passes with a little skew, and those with much, are
// sampled ever more rarely, and the samples stand in for them in turn.
class LearntTimes {
 public:
  bool is_empty() const { return longest_ == Time(); }
  Time longest() const { return longest_; }
  // Whether the next pass should run in full.
  bool wants_sample() const { return tries_ > 0; }

  // For every pass, once all have entered.
  void count_pass(Time skew, bool is_sample);
  // These two are of the pass that was counted last.
  void add_sample(std::span<const Time> times);
  void recall(std::span<Time> times) const;

 private:
  struct Band {
    std::vector<Time> samples;  // one after another
    uint64_t passes = 0;
    uint64_t next_sample = 1;  // at that many passes
  };

  std::array<Band, 3> bands_;  // by skew
  uint64_t passes_ = 0;
  Time longest_;
  uint8_t band_ = 0;
  uint8_t wanted_band_ = 0;
  uint8_t tries_ = 0;
};

}  // namespace weir
