#include "weir/core/workload/learnt_times.h"

#include <algorithm>

namespace weir {
namespace {

constexpr Time kLittleSkew = 10_us;
constexpr size_t kMostSamples = 16;
constexpr uint64_t kSampleSpacing = 4;  // each comes after this many times the passes of the last
// A pass's skew is known only when it is too late to run it in full, so a few are run on the
// chance.
constexpr uint8_t kTries = 4;
// A band with under one pass in this many is not worth that, and borrows another's samples.
constexpr uint64_t kRare = 8;

}  // namespace

void LearntTimes::count_pass(Time skew, bool is_sample) {
  band_ = skew == Time() ? 0 : skew <= kLittleSkew ? 1 : 2;
  Band& band = bands_[band_];
  ++passes_;
  ++band.passes;
  if (tries_ > 0) tries_ = band_ == wanted_band_ ? 0 : static_cast<uint8_t>(tries_ - 1);
  const bool is_exact = band_ == 0 && !band.samples.empty();
  if (is_exact || band.passes < band.next_sample || kRare * band.passes < passes_) return;
  band.next_sample = kSampleSpacing * band.passes;
  if (is_sample) return;
  wanted_band_ = band_;
  tries_ = kTries;
}

void LearntTimes::add_sample(std::span<const Time> times) {
  std::vector<Time>& samples = bands_[band_].samples;
  if (samples.size() == (band_ == 0 ? 1 : kMostSamples) * times.size()) return;
  samples.insert(samples.end(), times.begin(), times.end());
  longest_ = std::max(longest_, std::ranges::max(times));
}

void LearntTimes::recall(std::span<Time> times) const {
  for (const size_t index : {size_t{band_}, size_t{1}, size_t{2}, size_t{0}}) {
    const std::span<const Time> samples = bands_[index].samples;
    if (samples.empty()) continue;
    const size_t first = bands_[band_].passes * times.size() % samples.size();
    std::ranges::copy(samples.subspan(first, times.size()), times.begin());
    return;
  }
}

}  // namespace weir
