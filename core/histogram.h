#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "weir/core/units.h"

namespace weir {

// Counts durations in buckets at most 1/32 of their value wide, from a nanosecond up.
class DelayHistogram {
 public:
  void add(Time delay) {
    ++count_;
    if (delay == Time()) return;
    longest_ = std::max(longest_, delay);
    recent_[recent_count_] = static_cast<uint16_t>(bucket_of(to_ns(delay)));
    if (++recent_count_ < recent_.size()) return;
    tally_recent(buckets_);
    recent_count_ = 0;
  }

  void add(Time delay, uint64_t times);
  void merge(const DelayHistogram& other);

  Time longest() const { return longest_; }
  uint64_t count() const { return count_; }
  // For each of the rising `edges`, the samples in its bucket or a later one.
  void count_beyond(std::span<const Time> edges, std::span<uint64_t> counts) const;
  // The least delay that `share` of the samples do not exceed; 0 with no samples.
  Time percentile(double share) const;

 private:
  static constexpr unsigned kPrecisionBits = 5;
  static constexpr size_t kPerOctave = size_t{1} << kPrecisionBits;

  static size_t bucket_of(uint64_t ns) {
    if (ns < kPerOctave) return ns;
    const auto shift = static_cast<unsigned>(std::bit_width(ns)) - kPrecisionBits - 1;
    return shift * kPerOctave + (ns >> shift);
  }
  static Time start_of(size_t bucket);
  [[gnu::noinline]] void tally_recent(std::vector<uint64_t>& buckets) const;

  uint64_t count_ = 0;
  Time longest_;
  // The buckets are rarely in the cache, so samples wait here and are counted together.
  uint16_t recent_count_ = 0;
  std::array<uint16_t, 23> recent_{};
  std::vector<uint64_t> buckets_;  // of the samples above zero
};

}  // namespace weir
