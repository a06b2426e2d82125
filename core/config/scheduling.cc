#include "weir/core/config/scheduling.h"

#include <algorithm>
#include <cmath>

namespace weir {

SchedulingRules::SchedulingRules(const Policy& policy) : strict(policy.strict_priorities()) {
  constexpr double kScale = 10'000;
  constexpr double kLeastShare = 0.001;
  double unclaimed = 1;
  int sharing = 0;
  for (const TrafficClass& traffic_class : policy.classes) {
    unclaimed -= traffic_class.share.value_or(0);
    if (!traffic_class.strict && !traffic_class.share) ++sharing;
  }
  const double even_share = std::max(kLeastShare, unclaimed / std::max(1, sharing));
  cost_per_byte.fill(std::llround(kScale / even_share));
  for (const TrafficClass& traffic_class : policy.classes) {
    if (traffic_class.share) {
      cost_per_byte[traffic_class.priority] = std::llround(kScale / *traffic_class.share);
    }
  }
}

}  // namespace weir
