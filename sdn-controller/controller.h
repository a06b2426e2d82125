#pragma once

#include <deque>

#include "weir/sdn-controller/forwarding.h"
#include "weir/sdn-controller/hosts.h"
#include "weir/sdn-controller/messages.h"
#include "weir/sdn-controller/ovs/queue_table.h"
#include "weir/sdn-controller/planner.h"
#include "weir/service/calls.h"

namespace weir::sdn {

// The calls that a source of telemetry makes. docs/daemon.md is their reference. Each returns when
// its work has taken effect in OVS.
inline constexpr const char* kDescribe = "describe";
inline constexpr const char* kRoute = "route";
inline constexpr const char* kRound = "round";
// A round in two halves, for a source with a clock of its own.
inline constexpr const char* kDecide = "decide";
inline constexpr const char* kCommit = "commit";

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
             Hosts* hosts = nullptr);

  // Their answers throw RunError for what they cannot do.
  std::vector<service::Calls::Call> calls();
  // Between calls: follows OVSDB, and reconnects to it.
  void tend() { queues_.refresh(false); }

  const Statistics& statistics() const { return statistics_; }
  const Planner& planner() const { return *planner_; }
  const QueueTable& queues() const { return queues_; }

 private:
  Json answer_round(const Json& message);
  Json answer_decide(const Json& message);
  Json answer_commit();
  Json reply_to_round(const Plan& plan) const;
  void complete(Telemetry& telemetry);
  Plan decide(const Json& message);
  void commit(Plan& plan);

  void record(const Plan& plan);

  const FabricConfig& fabric_;
  Log log_;
  Hosts* hosts_;
  std::unique_ptr<Planner> planner_;
  QueueTable queues_;
  Forwarding forwarding_;
  std::deque<Plan> uncommitted_;
  Time last_round_;
  Figures unknown_;  // to any sample of that round
  Statistics statistics_;
};

}  // namespace weir::sdn
