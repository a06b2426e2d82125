#pragma once

#include <map>
#include <optional>

#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// A feedback rule for each port and class. ECN thresholds halve when a queue outlasts the delay
// bound or feeds too many pauses, and rise by a quarter when it marks with delay to spare. The PFC
// alpha doubles when a port pauses too much while its switch has room, and falls back as room goes.
class AdaptiveTuner final : public Tuner {
 public:
  AdaptiveTuner(const Topology& topology, const Policy& policy)
      : topology_(topology), policy_(policy) {}

  std::vector<Decision> decide(const Telemetry& telemetry) override;

 private:
  // Each changes `thresholds` and gives the reason, or leaves them and gives none.
  std::optional<std::string> tune_ecn(const QueueSample& sample, bool switch_pauses_too_much,
                                      Thresholds& thresholds) const;
  std::optional<std::string> tune_pfc(const QueueSample& sample, Thresholds& thresholds) const;
  Objective objective_of(const QueueSample& sample) const;
  bool pauses_too_much(const QueueSample& sample) const;

  const Topology& topology_;
  const Policy& policy_;
  std::map<std::pair<PortId, ClassId>, Time> settled_at_;
};

}  // namespace weir::sdn
