#pragma once

#include <optional>
#include <unordered_map>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// Keeps each queue's changes on trial until samples show that they did no harm. If they did, it
// goes back to the last thresholds that passed, and for a while bars moves of the same kind.
class Rollback {
 public:
  explicit Rollback(const FabricView& view) : view_(view) {}

  // Returns the changes that undo harm.
  std::vector<ThresholdChange> observe(const Telemetry& telemetry);
  void note_applied(const ThresholdChange& change);
  bool holds_down(const ThresholdChange& change) const;

 private:
  enum class Harm : uint8_t { none, drops, delay, pauses, throughput };
  struct Health {
    double late_share;
    double pausing_share;  // the most of any port of its switch
    double utilisation;
    bool drops;
    bool marks;
    Figures unknown;
  };
  struct OfSwitch {
    double pausing_share = 0;
    bool drops = false;
    Figures unknown{};  // pauses or drops, of any of its queues
  };
  struct Trial {
    Thresholds passed;
    Health baseline;
    Time from;  // when the first change took effect
    Time last_change;
    Thresholds sampled;  // at the last sample, and so in force during the next
    int good = 0;
    int bad = 0;
  };
  struct HoldDown {
    Harm harm;
    Thresholds passed;
    Time until;
  };

  static bool could_cause(Harm harm, const Thresholds& passed, const Thresholds& tried);
  Health health_of(const QueueSample& queue) const;
  Harm find_harm(const QueueSample& queue, const Health& baseline) const;
  std::optional<ThresholdChange> judge(Time now, const QueueSample& queue, Trial& trial);

  const FabricView& view_;
  // These go by FabricView::index; the first by that of the switch's first port.
  std::unordered_map<size_t, OfSwitch> pausing_and_drops_;
  std::vector<std::optional<Trial>> trials_{view_.queue_count()};
  std::unordered_map<size_t, HoldDown> hold_downs_;
};

}  // namespace weir::sdn
