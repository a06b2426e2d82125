#pragma once

#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// A baseline that keeps marking ahead of pausing. An ingress pauses at alpha times the free pool,
// so Kmax follows at half of that, and Kmin at an eighth.
class FreeBufferTuner final : public Tuner {
 public:
  explicit FreeBufferTuner(const FabricView& view) : view_(view) {}

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  const FabricView& view_;
};

}  // namespace weir::sdn
