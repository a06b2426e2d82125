#pragma once

#include "weir/core/run/control_loop.h"
#include "weir/lab/controller_process.h"
#include "weir/lab/sonic/sonic_fabric.h"
#include "weir/lab/state/outage.h"
#include "weir/lab/testbed/testbed.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"
#include "weir/sdn-controller/protocol/routes.h"

namespace weir::lab {

// The engine's side of control. Telemetry goes to the controller process over a socket, and
// thresholds come back only by way of OVSDB, so the engine follows any other writer too. If the
// controller or the OVSDB server dies, the run goes on under the last thresholds, and after a while
// of virtual time it is started again, as a service manager would.
//
// Under telemetry from switches the socket carries only the time of each round. The controller then
// reads and writes through a SonicFabric, which also does the routing.
class ControlLink final : public ControlPlane {
 public:
  // Starts the controller, and returns once its flows are in place.
  // It reads the scenario from the testbed's folder.
  ControlLink(const Scenario& scenario, Testbed& testbed, Time restart_after, Guests guests);

  void tend(Time now, Fabric& fabric) override;
  void publish(const FabricReading& reading) override { sonic_->publish(reading); }
  std::optional<Plan> decide(const Telemetry& telemetry) override;
  void apply(Time now, Plan& plan, Fabric& fabric) override;
  void links_changed(std::span<const PortId> link_ends, bool up) override;
  void loop_changed(const Fault& loop, bool begins) override;

  // After programs have connected queue pairs: gives the switches rules for them.
  void follow_connections();
  // After a change to the scenario's policy: writes its thresholds, and starts a new controller.
  void follow_policy(Time now, Fabric& fabric);
  bool has_database() const { return queues_.is_connected(); }

  // Takes over what has been written to OVSDB; with `catch_up`, all that is committed by now.
  void follow_thresholds(Time now, Fabric& fabric, bool catch_up);

  void warn(std::string text) { warnings_.push_back(std::move(text)); }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Nothing while it is dead.
  std::optional<pid_t> controller_pid() const;

 private:
  void launch_controller();
  void restart_controller();
  void finish_start(bool wait);
  // A controller that fails to start is an outage.
  void tend_start(bool wait);
  void reroute(std::string_view cause);
  void install_routes(std::string_view cause);
  std::optional<Json> call(const char* method, Json params);
  void lose_controller(const std::string& why);
  bool is_due_to_restart(Outage& outage, std::string_view name);

  FabricView view_;

  Testbed& testbed_;
  Time restart_after_;
  sdn::QueueTable queues_;
  bool on_wall_clock_;
  std::optional<SonicFabric> sonic_;
  std::unique_ptr<ControllerProcess> controller_;
  std::unique_ptr<ControllerProcess> starting_;
  Time now_;
  Outage controller_outage_;
  Outage database_outage_;
  size_t uncommitted_ = 0;
  size_t orphaned_ = 0;  // plans under way that died with their controller
  sdn::Routes routes_;
  std::vector<std::string> warnings_;
};

}  // namespace weir::lab
