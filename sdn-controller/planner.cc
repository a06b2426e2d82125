#include "weir/sdn-controller/planner.h"

#include <set>

#include "weir/sdn-controller/learning/learner.h"
#include "weir/sdn-controller/levers/pacing.h"
#include "weir/sdn-controller/levers/placement.h"
#include "weir/sdn-controller/tuners/adaptive.h"
#include "weir/sdn-controller/tuners/external.h"
#include "weir/sdn-controller/tuners/free_buffer.h"
#include "weir/sdn-controller/tuners/stepper.h"

namespace weir::sdn {
namespace {

std::unique_ptr<Tuner> make_tuner(const FabricView& view, AlertTable& alerts) {
  switch (view.settings().kind) {
    case ControllerKind::adaptive:
      if (view.settings().learns_thresholds()) break;
      return std::make_unique<AdaptiveTuner>(view);
    case ControllerKind::stepper:
      return std::make_unique<StepperTuner>(view);
    case ControllerKind::free_buffer:
      return std::make_unique<FreeBufferTuner>(view);
    case ControllerKind::external:
      return std::make_unique<ExternalTuner>(view, alerts);
    case ControllerKind::fixed:
      break;
  }
  return nullptr;
}

}  // namespace

Planner::Planner(const FabricConfig& fabric) : view_(fabric), monitor_(view_, alerts_) {
  const ControllerSettings& settings = view_.settings();
  if (!settings.acts()) return;
  if (std::unique_ptr<Tuner> tuner = make_tuner(view_, alerts_))
    tuners_.push_back(std::move(tuner));
  if (settings.learns()) tuners_.push_back(std::make_unique<Learner>(view_));
  if (settings.placement && !settings.learns_paths())
    tuners_.push_back(std::make_unique<PathPlacement>(view_));
  if (settings.pacing) tuners_.push_back(std::make_unique<HostPacing>(view_));
  threshold_guard_.emplace(view_, alerts_);
  flow_guard_.emplace(view_, alerts_);
}

Plan Planner::decide(const Telemetry& telemetry) {
  const Telemetry& fresh = without_stale_samples(telemetry);
  monitor_.observe(fresh);
  Plan plan;
  for (const std::unique_ptr<Tuner>& tuner : tuners_) tuner->propose(fresh, plan);
  if (threshold_guard_) threshold_guard_->review(fresh, plan.thresholds);
  if (flow_guard_) flow_guard_->review(fresh, plan.flows);
  plan.alerts = alerts_.take_transitions();
  return plan;
}

// A sample is as old as the start of its span. Its switch then counts as silent.
const Telemetry& Planner::without_stale_samples(const Telemetry& telemetry) {
  const auto is_stale = [&](const QueueSample& queue) {
    return telemetry.at - (queue.at - queue.span) > view_.settings().guards.stale_after;
  };
  if (std::ranges::none_of(telemetry.queues, is_stale) && std::ranges::is_sorted(telemetry.silent))
    return telemetry;
  std::set<NodeId> silent(telemetry.silent.begin(), telemetry.silent.end());
  for (const QueueSample& queue : telemetry.queues) {
    if (is_stale(queue)) silent.insert(view_.owner(queue.port));
  }
  fresh_ = telemetry;
  fresh_.silent.assign(silent.begin(), silent.end());
  std::erase_if(fresh_.queues,
                [&](const QueueSample& queue) { return silent.contains(view_.owner(queue.port)); });
  return fresh_;
}

}  // namespace weir::sdn
