#pragma once

#include <unordered_map>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// The fabric's thresholds and NICs as the tuner wants them. Thresholds are factors on what each
// queue had at first, so ports that an operator set apart stay apart.
struct Settings {
  double ecn_factor = 1;
  double alpha_factor = 1;
  std::optional<DcqcnTuning> dcqcn{};

  bool operator==(const Settings&) const = default;
};

// Proposes what brings queues and NICs to the settings. It touches a queue only once that has shown
// congestion, and soon gives up on one that does not take a value or is changed back.
class SettingsWriter {
 public:
  // Of those that may be written to.
  struct Progress {
    size_t there = 0;
    size_t behind = 0;
  };

  explicit SettingsWriter(const FabricView& view) : view_(view) {}

  void want(const Settings& settings, std::string reason);
  Progress write_thresholds(const Telemetry& telemetry, Plan& plan);
  Progress write_nics(const Telemetry& telemetry, Plan& plan);

 private:
  struct Attempts {
    int left = 0;
    Time next{};

    // Whether to make one now.
    bool take(Time now, Time patience);
  };
  struct Queue {
    Thresholds first;
    Attempts attempts;
    Thresholds replaced{};  // by the last attempt
  };

  Thresholds wanted_for(const QueueSample& sample, const Thresholds& first) const;
  Time patience() const { return view_.settings().delay + view_.settings().interval; }

  const FabricView& view_;
  Settings wanted_;
  std::string reason_;
  std::unordered_map<size_t, Queue> queues_;  // by FabricView::index
  std::unordered_map<NodeId, Attempts> hosts_;
};

}  // namespace weir::sdn
