#include "weir/core/link/flow_control.h"

#include "weir/core/link/credits.h"
#include "weir/core/link/pfc.h"

namespace weir {
namespace {

template <class Config>
struct FlowControlFor;
template <>
struct FlowControlFor<PauseConfig> : std::type_identity<Pfc> {};
template <>
struct FlowControlFor<CreditConfig> : std::type_identity<Credits> {};

}  // namespace

std::unique_ptr<FlowControl> make_flow_control(const FlowControlConfig& config, Rate link_rate,
                                               Scheduler& scheduler, Gate& gate) {
  return std::visit(
      [&]<class Config>(const Config& kind) -> std::unique_ptr<FlowControl> {
        return std::make_unique<typename FlowControlFor<Config>::type>(scheduler, gate, link_rate,
                                                                       kind);
      },
      config);
}

}  // namespace weir
