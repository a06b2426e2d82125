#include "weir/sdn-controller/tuners/tuner.h"

#include "weir/sdn-controller/tuners/adaptive.h"

namespace weir::sdn {
namespace {

class StaticTuner final : public Tuner {
 public:
  std::vector<Decision> decide(const Telemetry& /*telemetry*/) override { return {}; }
};

}  // namespace

std::unique_ptr<Tuner> make_tuner(const Topology& topology, const Policy& policy) {
  if (policy.controller.kind == ControllerKind::adaptive) {
    return std::make_unique<AdaptiveTuner>(topology, policy);
  }
  return std::make_unique<StaticTuner>();
}

}  // namespace weir::sdn
