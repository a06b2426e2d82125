#include "weir/core/config/dcqcn_tuning.h"

#include <fmt/format.h>

#include <algorithm>

namespace weir {

std::vector<NamedTuning> dcqcn_candidates(const Policy& policy, Rate line_rate) {
  const auto first = std::ranges::find(policy.classes, RateControl::dcqcn, &TrafficClass::cc);
  if (first == policy.classes.end()) return {};
  const DcqcnSettings& own = first->dcqcn;
  const auto part_of_line = [&](int64_t parts) {
    return 1_Mbps * std::max<int64_t>(1, (line_rate / parts).count() / (1_Mbps).count());
  };
  // It regains the line rate in 2 ms. A longer memory of congestion makes its cuts deeper, which
  // halves the queues that such steps would build.
  std::vector<NamedTuning> candidates{
      {"quick", {part_of_line(100), part_of_line(20), 100_us, 1.0 / 32, 16_us}}};
  if (part_of_line(200) > own.hyper_step) {
    candidates.push_back({"brisk",
                          {std::max(own.additive_step, part_of_line(2000)), part_of_line(200),
                           own.increase_period, own.gain, own.alpha_period}});
  }
  return candidates;
}

Policy with_tuning(Policy policy, const std::optional<DcqcnTuning>& tuning) {
  if (!tuning) return policy;
  for (TrafficClass& traffic_class : policy.classes) {
    DcqcnSettings& dcqcn = traffic_class.dcqcn;
    dcqcn.additive_step = tuning->additive_step;
    dcqcn.hyper_step = tuning->hyper_step;
    dcqcn.increase_period = tuning->increase_period;
    dcqcn.gain = tuning->gain;
    dcqcn.alpha_period = tuning->alpha_period;
  }
  return policy;
}

std::string describe(const DcqcnTuning& tuning) {
  return fmt::format("steps of {} and {} every {}", approximately(tuning.additive_step),
                     approximately(tuning.hyper_step), approximately(tuning.increase_period));
}

}  // namespace weir
