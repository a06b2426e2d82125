#pragma once

#include "weir/core/control/control_loop.h"
#include "weir/lab/controller_process.h"
#include "weir/lab/testbed.h"
#include "weir/sdn-controller/ovs/queue_table.h"

namespace weir::lab {

// The engine's side of control. Telemetry goes to the controller process over a socket, and
// thresholds come back only by way of OVSDB, so the engine follows any other writer too. If the
// controller or the OVSDB server dies, the run goes on under the last thresholds, and after a while
// of virtual time it is started again, as a service manager would.
class ControlLink final : public ControlPlane {
 public:
  // Starts the controller, and returns once its flows are in place.
  ControlLink(const Scenario& scenario, std::filesystem::path scenario_file, Testbed& testbed,
              Time restart_after);

  void tend(Time now, Fabric& fabric) override;
  std::optional<Plan> decide(const Telemetry& telemetry) override;
  void apply(Time now, Plan& plan, Fabric& fabric) override;
  void links_changed(std::span<const PortId> link_ends, bool up) override;

  // Takes over what has been written to OVSDB; with `catch_up`, all that is committed by now.
  void follow_thresholds(Time now, Fabric& fabric, bool catch_up);

  const std::vector<std::string>& warnings() const { return warnings_; }
  // Nothing while it is dead.
  std::optional<pid_t> controller_pid() const;

 private:
  struct Outage {
    std::optional<Time> since;
    int restarts = 0;
  };

  void start_controller();
  sdn::Json routes() const;
  std::optional<sdn::Json> call(const char* method, sdn::Json params);
  void lose_controller(const std::string& why);
  bool is_due_to_restart(Outage& outage, std::string_view name);

  FabricView view_;
  std::filesystem::path scenario_file_;
  Testbed& testbed_;
  Time restart_after_;
  sdn::QueueTable queues_;
  std::optional<ControllerProcess> controller_;
  Time now_;
  Outage controller_outage_;
  Outage database_outage_;
  size_t uncommitted_ = 0;
  size_t orphaned_ = 0;  // plans under way that died with their controller
  std::vector<PortId> down_;
  bool rerouted_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace weir::lab
