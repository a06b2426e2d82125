#pragma once

#include <map>
#include <unordered_map>

#include "weir/sdn-controller/learning/cadence.h"

namespace weir::sdn {

// How much faster one measurement is than another, as a share, and the standard error of that.
struct Gain {
  double share = 0;
  double error = 0;
};

// The worst of any queue.
struct QueuePressure {
  double marked = 0;  // the share of its packets
  // These two are over what the objective allows, so 1 is the bound. Each is the most that it can
  // have been, and the delay is 0 where the class has no objective.
  double late = 0;
  double paused = 0;
  double surely_paused = 0;       // the least
  double drops_a_second = 0;      // of all queues
  bool awaits_watermark = false;  // that might show `late` to be less
  bool is_congested = false;
  std::string sign;  // of that: "leaf0-h1 marked 2% of its packets"
};

// What the fabric did over some steps under one setting.
//
// A job moves the same bytes in every iteration, so the rate at which hosts receive them is the
// job's speed. That rate is the slope of a line through the running total. The total swings about
// the line within each iteration, and those swings are the noise.
class Measurement {
 public:
  // Its setting has been in force since `settled`.
  Measurement(const FabricView& view, Time settled) : view_(&view), settled_(settled) {}

  void add(const Telemetry& telemetry, const Cadence::Round& round);
  size_t steps() const { return totals_.size() - 1; }

  // Each needs two steps at least.
  Gain gain_over(const Measurement& base) const;
  // The standard error of its rate, as a share of that.
  double error() const;
  double bytes_a_second() const { return fit().slope; }
  // The share of the traffic that goes to other hosts than it did.
  double shift_from(const Measurement& base) const;
  QueuePressure pressure() const;

 private:
  struct Queue {
    QueueSample sum;  // with the last thresholds and watermark
    std::optional<Bytes> peak{};
    bool is_peak_own = false;  // or else its watermark reaches back before `settled`
  };
  struct Fit {
    double slope = 0;
    double squared_residuals = 0;
    double spread_of_times = 0;
  };

  void add(const QueueSample& sample);
  Fit fit() const;
  double most_late_share(const Queue& queue) const;
  double most_paused_share(const QueueSample& sum) const;

  const FabricView* view_;
  Time settled_;
  Time length_;
  double bytes_ = 0;
  std::vector<std::pair<double, double>> totals_{{0, 0}};  // seconds and bytes, at each step's end
  std::unordered_map<size_t, Queue> queues_;               // by FabricView::index
  uint64_t cnps_ = 0;
};

// Whether it marked, paused or dropped; or, where marks are not counted, was deep enough to mark.
bool shows_congestion(const QueueSample& sample);

}  // namespace weir::sdn
