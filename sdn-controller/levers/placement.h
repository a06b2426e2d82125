#pragma once

#include <map>

#include "weir/core/telemetry/link_state.h"
#include "weir/sdn-controller/levers/long_flows.h"
#include "weir/sdn-controller/levers/weights.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// Spreads long flows over equal-cost paths, and takes any flow off a link that has failed.
//
// What rate control learnt on a crowded path is wrong once the crowd has gone, and DCQCN would take
// hundreds of milliseconds to find that out. So the flows that gain by a move are also told to go
// on from their new fair share.
class PathPlacement final : public Tuner {
 public:
  explicit PathPlacement(const FabricView& view)
      : view_(view), links_(view.topology()), long_flows_(view), weights_(view) {}

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  void place(const Telemetry& telemetry, std::map<QpId, FlowChange>& changes);
  void resume_relieved(std::map<QpId, FlowChange>& changes);

  const FabricView& view_;
  LinkState links_;
  LongFlows long_flows_;
  Weights weights_;
  Time settled_at_;
  size_t rounds_ = 0;
  std::map<QpId, Time> relieved_until_;
};

}  // namespace weir::sdn
