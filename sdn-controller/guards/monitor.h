#pragma once

#include "weir/core/telemetry/root_cause.h"
#include "weir/sdn-controller/guards/alert_table.h"

namespace weir::sdn {

// Raises alarms for trouble that no threshold can mend. It counts only time that samples vouch for,
// so one that is late, missing or incomplete neither raises an alarm nor clears it.
class Monitor {
 public:
  Monitor(const FabricView& view, AlertTable& alerts)
      : view_(view), alerts_(alerts), finder_(view) {}

  void observe(const Telemetry& telemetry);

 private:
  struct Symptom {
    PortId port = 0;
    Time first_seen{};
    Time lasted{};
    int samples = 0;
    Time last_seen{};
    Figures shown_by{};  // only a sample that has them all can show that it has passed
  };

  Symptom& note(const Telemetry& telemetry, Alert::Kind kind, const QueueSample& queue);
  bool has_lasted(const Telemetry& telemetry, Alert::Kind kind, const QueueSample& queue);
  void watch_pauses(const Telemetry& telemetry);
  void watch_marks(const Telemetry& telemetry, const QueueSample& queue);
  void watch_silence(const Telemetry& telemetry);
  bool may_be_hidden(const Telemetry& telemetry, Alert::Kind kind, size_t queue,
                     const Symptom& symptom) const;
  void clear_recovered(const Telemetry& telemetry);

  const FabricView& view_;
  AlertTable& alerts_;
  RootCauseFinder finder_;
  std::map<std::pair<Alert::Kind, size_t>, Symptom> symptoms_;
  std::map<NodeId, Time> silent_since_;
};

}  // namespace weir::sdn
