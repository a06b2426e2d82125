#pragma once

#include "weir/sdn-controller/guards/alert_table.h"
#include "weir/sdn-controller/guards/rollback.h"

namespace weir::sdn {

// Stands between every tuner and the switches' thresholds.
class ThresholdGuard {
 public:
  ThresholdGuard(const FabricView& view, AlertTable& alerts);

  // Shortens steps, marks what may not be written, adds rollbacks, and drops what repeats itself.
  void review(const Telemetry& telemetry, std::vector<ThresholdChange>& changes);

 private:
  struct Queue {
    Thresholds written{};
    Time takes_effect{};
    Time last_written{};
    bool is_unconfirmed = false;
    Thresholds withheld{};  // the last proposal that was logged and not written
  };

  void read_back(Time now, const QueueSample& sample);

  // False if it is not worth logging.
  bool review(Time now, ThresholdChange& change, bool is_rollback);
  std::optional<std::string> why_refused(Time now, const ThresholdChange& change);
  std::optional<std::string> why_alpha_refused(Time now, const ThresholdChange& change);
  void shorten(ThresholdChange& change) const;

  const FabricView& view_;
  AlertTable& alerts_;
  std::optional<Rollback> rollback_;
  std::vector<Queue> queues_;
};

}  // namespace weir::sdn
