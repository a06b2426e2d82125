#pragma once

#include <map>
#include <optional>

#include "weir/sdn-controller/tuners/flow_memory.h"
#include "weir/sdn-controller/tuners/tuner.h"
#include "weir/sdn-controller/tuners/wait_model.h"

namespace weir::sdn {

// For each port and class, the deepest Kmax that is predicted to keep the delay objective, a ramp
// below it that suits the flows there, and a PFC alpha that keeps the pause objective.
// docs/reference/model-telemetry.md gives the rules and their reasons.
class AdaptiveTuner final : public Tuner {
 public:
  explicit AdaptiveTuner(const FabricView& view)
      : view_(view), queues_(view.queue_count()), known_flows_(view.settings().interval) {}

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  struct Queue {
    WaitModel waits;
    std::optional<Bytes> sampled_kmax;  // and so in force during the next sample
    double pause_credit = 0;            // in samples
    double pause_ceiling = 1;           // on Kmax, for pauses that alpha cannot mend

    double churn = 0;  // the share of recent samples that brought a new flow
    Time new_flow_at = kNever;
    Time counted_at = kNever;
    uint32_t flows = 0;          // in that round
    uint32_t marking_flows = 0;  // in the last sample that had marks
  };
  // What a switch's ports have in common in one round, for one class.
  struct SwitchState {
    bool held_by_host = false;  // or it may be
    bool has_unknown_pauses = false;
    bool must_mark_earlier = false;
  };

  void count_flows(const Telemetry& telemetry);
  SwitchState& switch_of(const QueueSample& sample) {
    return switches_[{view_.owner(sample.port), sample.traffic_class}];
  }
  // Each changes `thresholds` and gives the reason, or leaves them and gives none.
  std::string tune_pfc(const QueueSample& sample, Thresholds& thresholds);
  std::string tune_ecn(const QueueSample& sample, Thresholds& thresholds);
  void learn(const QueueSample& sample, Queue& queue, Bytes bound);

  const FabricView& view_;
  std::vector<Queue> queues_;
  Time now_;
  FlowMemory<bool> known_flows_;
  std::map<std::pair<NodeId, ClassId>, SwitchState> switches_;
};

}  // namespace weir::sdn
