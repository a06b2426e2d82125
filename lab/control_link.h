#pragma once

#include "weir/core/control/control_loop.h"
#include "weir/lab/ovs/trunk.h"
#include "weir/sdn-controller/ovs/queue_table.h"

namespace weir::lab {

// The engine's side of control. Telemetry goes to the controller process over a socket, and
// thresholds come back only by way of OVSDB, so the engine follows any other writer too. If the
// controller is lost, the run goes on under the last thresholds, with a warning.
class ControlLink final : public ControlPlane {
 public:
  // Starts the controller, and returns once its flows are in place.
  ControlLink(const Scenario& scenario, const std::filesystem::path& scenario_file,
              const std::filesystem::path& ovs_folder, const NetworkNamespace& home, Trunk& trunk);

  std::vector<Decision> decide(const Telemetry& telemetry, Fabric& fabric) override;
  bool apply(Time now, const std::vector<Decision>& decisions, Fabric& fabric) override;
  void links_changed(std::span<const PortId> link_ends, bool up) override;

  // Takes over what has been written to OVSDB; with `catch_up`, all that is committed by now.
  void follow_thresholds(Time now, Fabric& fabric, bool catch_up);

  const std::vector<std::string>& warnings() const { return warnings_; }
  pid_t controller_pid() const { return process_->pid(); }

 private:
  std::optional<sdn::Json> call(const char* method, sdn::Json params);

  const Scenario& scenario_;
  Trunk& trunk_;
  sdn::QueueTable queues_;
  std::optional<os::Process> process_;
  std::optional<sdn::JsonRpc> controller_;
  std::vector<std::string> warnings_;
};

}  // namespace weir::lab
