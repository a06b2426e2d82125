#pragma once

#include <deque>

#include "weir/sdn-controller/daemon/agent_clients.h"
#include "weir/sdn-controller/drivers/ovs/flow_installer.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"
#include "weir/sdn-controller/planner.h"
#include "weir/sdn-controller/protocol/messages.h"
#include "weir/service/dispatcher.h"

namespace weir::sdn {

// Runs a fabric of OVS bridges: paths over OpenFlow, and thresholds through OVSDB.
class Controller {
 public:
  struct Statistics {
    uint64_t rounds = 0;
    double seconds_planning = 0;
    // By outcome.
    std::array<uint64_t, kOutcomeNames.size()> threshold_changes{};
    std::array<uint64_t, kOutcomeNames.size()> flow_changes{};
    std::array<uint64_t, kAlertNames.size()> alarms{};
    std::array<uint64_t, kFigureCount> rounds_without{};  // by a figure that some sample lacked
  };
  // Gets each change and each alarm, as it is in a plan's JSON.
  using Log = std::function<void(const Json& entry)>;

  Controller(const FabricConfig& fabric, const std::filesystem::path& run_folder, Log log,
             AgentClients& agents);

  // Their handlers throw RunError for what they cannot do.
  std::vector<service::Dispatcher::Method> methods();
  // Between calls: follows OVSDB, and reconnects to it.
  void poll() { queues_.refresh(false); }

  const Statistics& statistics() const { return statistics_; }
  const Planner& planner() const { return *planner_; }
  const QueueTable& queues() const { return queues_; }

 private:
  Json handle_round(const Json& message);
  Json handle_decide(const Json& message);
  Json handle_commit();
  Json reply_to_round(const Plan& plan) const;
  void complete(Telemetry& telemetry);
  Plan decide(const Json& message);
  void commit(Plan& plan);
  void record(const Plan& plan);

  const FabricConfig& fabric_;
  Log log_;
  AgentClients& agents_;
  std::unique_ptr<Planner> planner_;
  QueueTable queues_;
  FlowInstaller flows_;
  std::deque<Plan> uncommitted_;
  Time last_round_;
  Figures unknown_;  // to any sample of that round
  Statistics statistics_;
};

}  // namespace weir::sdn
