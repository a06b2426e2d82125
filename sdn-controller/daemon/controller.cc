#include "weir/sdn-controller/daemon/controller.h"

#include <fmt/format.h>

#include <chrono>

#include "weir/core/error.h"
#include "weir/sdn-controller/protocol/methods.h"
#include "weir/service/json_rpc.h"

namespace weir::sdn {
namespace {

// More than any delay needs, and a bound on what a source that never commits can use up.
constexpr size_t kMostUncommitted = 10'000;

}  // namespace

Controller::Controller(const FabricConfig& fabric, const std::filesystem::path& run_folder, Log log,
                       AgentClients& agents)
    : fabric_(fabric),
      log_(std::move(log)),
      agents_(agents),
      planner_(std::make_unique<Planner>(fabric)),
      queues_(run_folder, fabric.topology, fabric.policy),
      flows_(run_folder, fabric.topology) {}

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
             flows_.route(decode_routes(fabric_.topology, only_argument(params)));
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

Json Controller::handle_round(const Json& message) {
  Plan plan = decide(message);
  commit(plan);
  return reply_to_round(plan);
}

Json Controller::handle_decide(const Json& message) {
  if (uncommitted_.size() == kMostUncommitted)
    throw RunError("too many rounds wait to be committed");
  const Plan plan = decide(message);
  if (plan.has_changes()) uncommitted_.push_back({plan.thresholds, plan.flows, {}});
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

// With what OVSDB and the agents know.
void Controller::complete(Telemetry& telemetry) {
  queues_.refresh(false);
  unknown_ = {};
  for (QueueSample& queue : telemetry.queues) {
    if (queue.thresholds == Thresholds{})
      queue.thresholds = queues_.present({queue.port, queue.traffic_class}).value_or(Thresholds{});
    queue.unknown.remove({Figure::thresholds});
    if (find_defect(queue.thresholds)) queue.unknown.add({Figure::thresholds});
    unknown_.add(queue.unknown);
  }
  agents_.complete(telemetry.flows);
  for (const FlowSample& flow : telemetry.flows) unknown_.add(flow.unknown);
  for (size_t figure = 0; figure < kFigureCount; ++figure)
    statistics_.rounds_without[figure] +=
        unknown_.has_any_of({static_cast<Figure>(figure)}) ? 1 : 0;
}

Plan Controller::decide(const Json& message) {
  Telemetry telemetry = decode_telemetry(planner_->view(), message);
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
  record({{}, {}, plan.alerts});
  return plan;
}

void Controller::commit(Plan& plan) {
  if (!plan.thresholds.empty()) queues_.write(plan.thresholds);
  for (FlowChange& change : plan.flows) {
    try {
      if (change.outcome == Outcome::applied) flows_.move(change);
      if (change.outcome == Outcome::applied && change.paces()) agents_.pace(change);
    } catch (const Error& error) {
      change.outcome = Outcome::lost;
      change.reason += fmt::format("; lost: {}", error.what());
    }
  }
  record({plan.thresholds, plan.flows, {}});
}

void Controller::record(const Plan& plan) {
  for (const ThresholdChange& change : plan.thresholds)
    ++statistics_.threshold_changes[static_cast<size_t>(change.outcome)];
  for (const FlowChange& change : plan.flows)
    ++statistics_.flow_changes[static_cast<size_t>(change.outcome)];
  for (const Alert& alert : plan.alerts)
    statistics_.alarms[static_cast<size_t>(alert.kind)] += alert.raised ? 1 : 0;
  if (!log_) return;
  const Json encoded = encode_plan(planner_->view(), plan);
  for (const auto& list : encoded.items()) {
    for (Json entry : list.value()) {
      entry["log"] = list.key();
      entry["version"] = kProtocolVersion;
      log_(entry);
    }
  }
}

}  // namespace weir::sdn
