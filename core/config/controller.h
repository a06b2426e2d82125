// What a policy says of its controller.
#pragma once

#include <string>
#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

enum class ControllerKind : uint8_t { fixed, adaptive, stepper, free_buffer, external };

// What the controller is told: all that the model knows, or only what real hardware reports.
enum class TelemetrySource : uint8_t { model, switches };

struct ExternalTunerSettings {
  std::vector<std::string> command;
  std::string folder;       // to run it in
  Time reply_within = 1_s;  // by the wall clock
};

// Hosts that together are owed a share of any link that they contend for.
struct Tenant {
  std::string name;
  std::vector<NodeId> hosts;
  double share = 0;
};

struct GuardSettings {
  double max_step = 4;  // the factor by which one change may move a threshold
  bool rollback = true;
  Time stale_after = 300_us;
  Time storm_after = 500_us;
};

struct ControllerSettings {
  ControllerKind kind = ControllerKind::fixed;
  TelemetrySource telemetry = TelemetrySource::model;
  Time interval = 100_us;
  Time delay = 100_us;  // from a sample to the change that it causes
  ExternalTunerSettings external{};
  bool placement = false;
  bool pacing = false;
  bool nic_tuning = false;
  std::vector<Tenant> tenants{};
  GuardSettings guards{};
  bool shadow = false;
  std::vector<NodeId> canaries{};  // if there are any, the only switches that it writes to

  bool acts() const { return kind != ControllerKind::fixed || placement || pacing || nic_tuning; }
  bool reads_switches() const { return telemetry == TelemetrySource::switches; }
  // Which levers are moved by trial. Counters are too coarse to tell what a change will do.
  bool learns_thresholds() const { return reads_switches() && kind == ControllerKind::adaptive; }
  bool learns_paths() const { return reads_switches() && placement; }
  bool learns() const { return learns_thresholds() || learns_paths() || nic_tuning; }
};

}  // namespace weir
