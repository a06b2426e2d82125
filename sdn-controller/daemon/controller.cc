#include "weir/sdn-controller/daemon/controller.h"

#include <chrono>

#include "weir/core/error.h"
#include "weir/sdn-controller/protocol/methods.h"
#include "weir/service/json_rpc.h"

namespace weir::sdn {
namespace {

// More than any delay needs, and a bound on what a source that never commits can use up.
constexpr size_t kMostUncommitted = 10'000;

}  // namespace

Controller::Controller(const FabricConfig& fabric, SwitchDriver& driver, Log log,
                       AgentClients& agents)
    : fabric_(fabric),
      log_(std::move(log)),
      agents_(agents),
      planner_(std::make_unique<Planner>(fabric)),
      driver_(driver) {}

std::vector<service::Dispatcher::Method> Controller::methods() {
  using service::Access;
  using service::Caller;
  using service::json_rpc::only_argument;
  // Even `decide` changes what the tuners have learnt, and so what is written later.
  return {{kDescribe, Access::read,
           [this](const Json& /*params*/, const Caller& /*caller*/) {
             return encode_fabric(planner_->view());
           }},
          {kRoute, Access::write,
           [this](const Json& params, const Caller& /*caller*/) {
             driver_.route(decode_routes(fabric_.topology, only_argument(params)));
             return Json(true);
           }},
          {kRound, Access::write,
           [this](const Json& params, const Caller& /*caller*/) {
             return handle_round(only_argument(params));
           }},
          {kDecide, Access::write,
           [this](const Json& params, const Caller& /*caller*/) {
             return handle_decide(only_argument(params));
           }},
          {kCommit, Access::write,
           [this](const Json& /*params*/, const Caller& /*caller*/) { return handle_commit(); }}};
}

void Controller::run_round(Time now) {
  Plan plan = decide({now});
  commit(plan);
}

Json Controller::handle_round(const Json& message) {
  Plan plan = decide(decode_telemetry(planner_->view(), message));
  commit(plan);
  return reply_to_round(plan);
}

Json Controller::handle_decide(const Json& message) {
  if (uncommitted_.size() == kMostUncommitted)
    throw RunError("too many rounds wait to be committed");
  const Plan plan = decide(decode_telemetry(planner_->view(), message));
  if (plan.has_changes()) uncommitted_.push_back({plan.thresholds, plan.flows, {}, plan.nics});
  return reply_to_round(plan);
}

Json Controller::handle_commit() {
  if (uncommitted_.empty()) throw RunError("no round waits to be committed");
  Plan plan = std::move(uncommitted_.front());
  uncommitted_.pop_front();
  commit(plan);
  return encode_plan(planner_->view(), plan);
}

Json Controller::reply_to_round(const Plan& plan) const {
  Json reply = encode_plan(planner_->view(), plan);
  reply["unknown"] = keys_of(unknown_);
  return reply;
}

// With what the switches and the agents know.
void Controller::complete(Telemetry& telemetry) {
  driver_.read(telemetry);
  unknown_ = {};
  for (const QueueSample& queue : telemetry.queues) unknown_.add(queue.unknown);
  agents_.complete(telemetry.flows);
  for (const FlowSample& flow : telemetry.flows) unknown_.add(flow.unknown);
  for (size_t figure = 0; figure < kFigureCount; ++figure)
    statistics_.rounds_without[figure] +=
        unknown_.has_any_of({static_cast<Figure>(figure)}) ? 1 : 0;
}

Plan Controller::decide(Telemetry telemetry) {
  if (telemetry.at < last_round_) {
    // The source has started again, and what was learnt by its old clock is void.
    planner_ = std::make_unique<Planner>(fabric_);
    uncommitted_.clear();
  }
  last_round_ = telemetry.at;
  complete(telemetry);
  const auto start = std::chrono::steady_clock::now();
  Plan plan = planner_->decide(telemetry);
  statistics_.seconds_planning +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++statistics_.rounds;
  record({{}, {}, plan.alerts, {}, plan.remarks});
  return plan;
}

void Controller::commit(Plan& plan) {
  if (!plan.has_changes()) return;
  driver_.write(plan);
  for (FlowChange& change : plan.flows) {
    if (change.outcome == Outcome::applied && change.paces()) agents_.pace(change);
  }
  record({plan.thresholds, plan.flows, {}, plan.nics});
}

void Controller::record(const Plan& plan) {
  for (const ThresholdChange& change : plan.thresholds)
    ++statistics_.threshold_changes[static_cast<size_t>(change.outcome)];
  for (const FlowChange& change : plan.flows)
    ++statistics_.flow_changes[static_cast<size_t>(change.outcome)];
  for (const NicChange& change : plan.nics)
    ++statistics_.nic_changes[static_cast<size_t>(change.outcome)];
  for (const Alert& alert : plan.alerts)
    statistics_.alarms[static_cast<size_t>(alert.kind)] += alert.raised ? 1 : 0;
  log_(plan);
}

}  // namespace weir::sdn
