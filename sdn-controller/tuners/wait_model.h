#pragma once

#include <array>

#include "weir/core/telemetry/telemetry.h"

namespace weir::sdn {

// Predicts how many of a queue's packets would be late under each Kmax. Rate control holds a queue
// at its threshold plus some overshoot, so moving Kmax moves the latency histogram by as much.
// Depths are shares of the class's delay bound.
class WaitModel {
 public:
  static constexpr size_t kLevels = 16;
  static constexpr double kLevelWidth = 1.0 / kLevels;

  // `kmax` was in force during the sample, and `busy` is the share of the link that the queue used.
  void learn(const QueueSample& sample, double kmax, double watermark, double busy);

  // Whether it has lately marked or been late. If not, Kmax makes no difference to it.
  bool is_engaged() const { return events_ > 0.5; }
  // The share of packets that may be late from now on. The objective allows 1% in all, so a queue
  // that has used more pays it back, and one that has used less may spend what it has saved.
  double allowance() const;
  // The deepest Kmax up to `ceiling` that stays within the allowance; or else the shallowest.
  double deepest_within(double ceiling) const;
  double late_share_at(double kmax) const;

 private:
  // These three fade as the queue carries more.
  std::array<double, kLevels> late_at_{};
  double packets_ = 0;
  double events_ = 0;
  double credit_ = 0;  // in packets
};

}  // namespace weir::sdn
