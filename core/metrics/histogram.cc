#include "weir/core/metrics/histogram.h"

#include <cmath>

namespace weir {

Time DelayHistogram::start_of(size_t bucket) {
  const size_t shift = bucket < kPerOctave ? 0 : bucket / kPerOctave - 1;
  return 1_ns * static_cast<int64_t>((bucket - shift * kPerOctave) << shift);
}

Time DelayHistogram::percentile(double share) const {
  const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
  uint64_t above = count_ - rank;
  for (size_t bucket = buckets_.size(); bucket-- > 0;) {
    if (above < buckets_[bucket]) {
      const Time end = std::min(longest_, start_of(bucket + 1));
      const double back = static_cast<double>(above) / static_cast<double>(buckets_[bucket]);
      return end - (end - start_of(bucket)).scaled(back);
    }
    above -= buckets_[bucket];
  }
  return {};
}

}  // namespace weir
