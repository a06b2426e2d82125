#pragma once

#include <deque>

#include "weir/sdn-controller/daemon/agent_clients.h"
#include "weir/sdn-controller/drivers/switch_driver.h"
#include "weir/sdn-controller/planner.h"
#include "weir/sdn-controller/protocol/messages.h"
#include "weir/service/dispatcher.h"

namespace weir::sdn {

// Runs the planner on a driver's switches.
class Controller {
 public:
  struct Statistics {
    uint64_t rounds = 0;
    double seconds_planning = 0;
    // By outcome.
    std::array<uint64_t, kOutcomeNames.size()> threshold_changes{};
    std::array<uint64_t, kOutcomeNames.size()> flow_changes{};
    std::array<uint64_t, kOutcomeNames.size()> nic_changes{};
    std::array<uint64_t, kAlertNames.size()> alarms{};
    std::array<uint64_t, kFigureCount> rounds_without{};  // by a figure that some sample lacked
  };
  // Gets the alarms and remarks of a round at once, and its changes once they are written.
  using Log = std::function<void(const Plan& plan)>;

  Controller(const FabricConfig& fabric, SwitchDriver& driver, Log log, AgentClients& agents);

  // Their handlers throw RunError for what they cannot do.
  std::vector<service::Dispatcher::Method> methods();
  // With no caller, for a driver that reads the switches itself.
  void run_round(Time now);

  const Statistics& statistics() const { return statistics_; }
  const Planner& planner() const { return *planner_; }
  const SwitchDriver& driver() const { return driver_; }

 private:
  Json handle_round(const Json& message);
  Json handle_decide(const Json& message);
  Json handle_commit();
  Json reply_to_round(const Plan& plan) const;
  void complete(Telemetry& telemetry);
  Plan decide(Telemetry telemetry);
  void commit(Plan& plan);
  void record(const Plan& plan);

  const FabricConfig& fabric_;
  Log log_;
  AgentClients& agents_;
  std::unique_ptr<Planner> planner_;
  SwitchDriver& driver_;
  std::deque<Plan> uncommitted_;
  Time last_round_;
  Figures unknown_;  // to any sample of that round
  Statistics statistics_;
};

}  // namespace weir::sdn
