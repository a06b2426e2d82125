#pragma once

#include <optional>

#include "weir/core/telemetry/fabric_view.h"

namespace weir::sdn {

// Follows the bytes that the fabric delivers to its hosts, and cuts time into steps that can be
// compared. A step is 100 ms or one round, whichever is longer. If the job falls silent for two
// of those between its bursts, it is a whole burst with its silence.
class Cadence {
 public:
  struct Round {
    Time length{};  // 0 if too many switches were silent to tell
    double bytes = 0;
    bool ends_step = false;
    bool is_new_rhythm = false;  // so the steps before this one were only parts of a burst
  };

  explicit Cadence(const FabricView& view) : view_(view) {}

  Round follow(const Telemetry& telemetry);

 private:
  std::optional<double> delivered(const Telemetry& telemetry, Time length);
  void end_tick(Time now, Round& round);

  const FabricView& view_;
  Time last_round_;
  std::vector<double> last_rates_ = std::vector<double>(view_.topology().node_count());
  Time tick_length_;
  double tick_bytes_ = 0;
  double peak_rate_ = 0;                // of recent ticks
  int quiet_ticks_ = INT16_MAX;         // in a row
  std::optional<Time> fell_silent_at_;  // nothing while the traffic is steady
  Time busy_since_;
  Time last_cycle_;
};

}  // namespace weir::sdn
