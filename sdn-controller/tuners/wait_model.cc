#include "weir/sdn-controller/tuners/wait_model.h"

#include <algorithm>
#include <cmath>

namespace weir::sdn {
namespace {

constexpr double kLateShareOfP99 = 0.01;
// What it aims for with no credit. The rest of the 1% is for bursts that it cannot foresee.
constexpr double kAim = 0.002;
constexpr double kLeastAllowance = 0.0005;
constexpr double kMostAllowance = 0.05;
// Below it, late packets come from bursts that no threshold could hold.
constexpr size_t kShallowestLevel = 1;
// In busy samples: how long it remembers, and over how long it settles its credit.
constexpr double kMemory = 20;
// In memories. A quiet week must not pay for a bad hour, nor a bad hour cost a week.
constexpr double kMostCredit = 5;
constexpr double kMostDebt = 100;

// The packets that waited longer than a given share of the bound, between the histogram's edges.
class Tail {
 public:
  Tail(const QueueSample& sample, double watermark) {
    // Behind another class or a pause, packets wait longer than the depth shows.
    double longest = watermark + 0.01;
    points_[0] = {0, static_cast<double>(sample.packets)};
    for (size_t i = 0; i < kWaitEdges.size(); ++i) {
      if (sample.waited_over[i] > 0) longest = std::max(longest, kWaitEdges[i] + 0.05);
    }
    for (; count_ <= kWaitEdges.size() && kWaitEdges[count_ - 1] < longest; ++count_) {
      points_[count_] = {kWaitEdges[count_ - 1],
                         static_cast<double>(sample.waited_over[count_ - 1])};
    }
    points_[count_++] = {longest, 0};
  }

  double beyond(double wait) const {
    if (wait <= 0) return points_[0].second;
    for (size_t i = 1; i < count_; ++i) {
      const auto [from, above] = points_[i - 1];
      const auto [to, below] = points_[i];
      if (wait <= to) return above + (below - above) * (wait - from) / (to - from);
    }
    return 0;
  }

 private:
  std::array<std::pair<double, double>, kWaitEdges.size() + 2> points_;
  size_t count_ = 1;
};

double depth_of(size_t level) { return static_cast<double>(level + 1) * WaitModel::kLevelWidth; }

}  // namespace

void WaitModel::learn(const QueueSample& sample, double kmax, double watermark, double busy) {
  const double kept = 1 - std::min(1.0, 2 * busy) / kMemory;
  const auto packets = static_cast<double>(sample.packets);
  const auto late = static_cast<double>(sample.waited_over[kEdgeOfBound]);
  packets_ = packets_ * kept + packets;
  events_ = events_ * kept + static_cast<double>(sample.marks) + late;
  const double budget = kLateShareOfP99 * packets_;
  credit_ = std::clamp(credit_ + kLateShareOfP99 * packets - late, -kMostDebt * budget,
                       kMostCredit * budget);
  for (double& count : late_at_) count *= kept;
  if (sample.marks == 0 && late == 0) return;

  const Tail tail(sample, watermark);
  // A queue that was late without reaching Kmax was not held there by it.
  const double held_at = late > 0 ? std::min(kmax, watermark) : kmax;
  for (size_t level = 0; level < kLevels; ++level)
    late_at_[level] += tail.beyond(1 - (depth_of(level) - held_at));
}

double WaitModel::allowance() const {
  return std::clamp(kAim + credit_ / std::max(packets_, 1.0), kLeastAllowance, kMostAllowance);
}

double WaitModel::deepest_within(double ceiling) const {
  const double allowed = allowance() * packets_;
  size_t level = kShallowestLevel;
  while (level + 1 < kLevels && depth_of(level + 1) <= ceiling && late_at_[level + 1] <= allowed)
    ++level;
  return depth_of(level);
}

double WaitModel::late_share_at(double kmax) const {
  const auto level =
      static_cast<size_t>(std::clamp(std::round(kmax / kLevelWidth) - 1, 0.0, kLevels - 1.0));
  return late_at_[level] / std::max(packets_, 1.0);
}

}  // namespace weir::sdn
