#pragma once

#include "weir/os/process.h"
#include "weir/os/stream.h"
#include "weir/sdn-controller/guards/alert_table.h"
#include "weir/sdn-controller/protocol/messages.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// A user's program as the tuner, over the JSON lines of docs/reference/tuners.md. A round that it
// does not answer in time, or answers wrongly, changes nothing and raises an alarm.
class ExternalTuner final : public Tuner {
 public:
  // Returns once the program has answered the greeting. Throws if it cannot be started.
  ExternalTuner(const FabricView& view, AlertTable& alerts);
  // Ends its input, and gives it a moment to save its work.
  ~ExternalTuner() override;

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  // Skips the answers to earlier rounds. Throws RunError.
  Json ask(Json message, std::chrono::milliseconds bound);

  void fail_round(Time now, const std::string& why);

  const FabricView& view_;
  AlertTable& alerts_;
  std::optional<os::Process> process_;
  std::optional<os::Stream> stream_;
  std::string received_;
  uint64_t round_ = 0;
  int failures_in_a_row_ = 0;
  bool is_mid_line_ = false;  // after a write that it did not take in time
};

}  // namespace weir::sdn
