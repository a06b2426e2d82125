#include "weir/core/histogram.h"

#include <cmath>

namespace weir {

Time DelayHistogram::start_of(size_t bucket) {
  const size_t shift = bucket < kPerOctave ? 0 : bucket / kPerOctave - 1;
  return 1_ns * static_cast<int64_t>((bucket - shift * kPerOctave) << shift);
}

void DelayHistogram::tally_recent(std::vector<uint64_t>& buckets) const {
  for (size_t i = 0; i < recent_count_; ++i) {
    if (recent_[i] >= buckets.size()) buckets.resize(recent_[i] + kPerOctave);
    ++buckets[recent_[i]];
  }
}

void DelayHistogram::add(Time delay, uint64_t times) {
  count_ += times;
  if (delay <= Time() || times == 0) return;
  longest_ = std::max(longest_, delay);
  const size_t bucket = bucket_of(to_ns(delay));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + kPerOctave);
  buckets_[bucket] += times;
}

void DelayHistogram::merge(const DelayHistogram& other) {
  count_ += other.count_;
  longest_ = std::max(longest_, other.longest_);
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (size_t i = 0; i < other.buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  other.tally_recent(buckets_);
}

void DelayHistogram::count_beyond(std::span<const Time> edges, std::span<uint64_t> counts) const {
  uint64_t tallied = 0;
  size_t bucket = buckets_.size();
  for (size_t i = edges.size(); i-- > 0;) {
    const size_t first = bucket_of(to_ns(edges[i]));
    for (; bucket > first; --bucket) tallied += buckets_[bucket - 1];
    counts[i] = tallied;
    for (size_t j = 0; j < recent_count_; ++j) counts[i] += recent_[j] >= first ? 1U : 0U;
  }
}

Time DelayHistogram::percentile(double share) const {
  std::vector<uint64_t> buckets = buckets_;
  tally_recent(buckets);
  const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
  uint64_t above = count_ - rank;
  for (size_t bucket = buckets.size(); bucket-- > 0;) {
    if (above < buckets[bucket]) {
      const Time end = std::min(longest_, start_of(bucket + 1));
      const double back = static_cast<double>(above) / static_cast<double>(buckets[bucket]);
      return end - (end - start_of(bucket)).scaled(back);
    }
    above -= buckets[bucket];
  }
  return {};
}

}  // namespace weir
