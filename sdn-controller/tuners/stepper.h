#pragma once

#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// A baseline after Juniper's CoS auto-tuner: one profile for the whole fabric, as shares of what a
// queue can hold. Pauses or drops move it down, and marks without either move it up.
class StepperTuner final : public Tuner {
 public:
  explicit StepperTuner(const FabricView& view)
      : view_(view), profiles_(view.policy().class_count()) {}

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  struct Profile {
    int shift = 0;  // from the policy's thresholds, in hundredths of a queue
    bool has_turned = false;
    int last_direction = 0;
    Time next_step;
    std::string reason;
  };

  void step(const Telemetry& telemetry, ClassId id);
  Bytes capacity(const QueueSample& queue) const;

  const FabricView& view_;
  std::vector<Profile> profiles_;  // by class
};

}  // namespace weir::sdn
