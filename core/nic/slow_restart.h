#pragma once

#include <algorithm>
#include <unordered_map>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// A ceiling on the rate of each queue pair for which going back has not helped, whatever its rate
// control. Without one, senders that overflow a queue go back so often that next to nothing arrives
// in order. NVIDIA does not publish its rule; docs/reference/nics.md says what this one rests on.
class SlowRestart {
 public:
  explicit SlowRestart(Rate line_rate) : line_rate_(line_rate) {}

  bool is_idle() const { return cuts_.empty(); }
  // `rate` is the one that it had.
  void cut(Time now, QpId qp, Rate rate) {
    cuts_[qp] = {now, std::max(rate / 2, line_rate_ / kLeastShare)};
  }
  void forget(QpId qp) { cuts_.erase(qp); }

  Rate ceiling(Time at, QpId qp) {
    const auto found = cuts_.find(qp);
    if (found == cuts_.end()) return line_rate_;
    const auto [since, rate] = found->second;
    const Time elapsed = std::clamp(at - since, Time(), kWholeClimb);
    const Rate risen = rate + line_rate_.scaled(elapsed.over(kWholeClimb));
    if (risen >= line_rate_) cuts_.erase(found);
    return std::min(risen, line_rate_);
  }

 private:
  struct Cut {
    Time at;
    Rate rate;
  };

  // A ConnectX-5 at 100 Gb/s was measured to regain 0.1 Gb/s a ms.
  static constexpr Time kWholeClimb = 1_s;
  // So that no gap between packets outlasts much of the climb.
  static constexpr int64_t kLeastShare = 1000;

  Rate line_rate_;
  std::unordered_map<QpId, Cut> cuts_;
};

}  // namespace weir
