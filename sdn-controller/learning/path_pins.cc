#include "weir/sdn-controller/learning/path_pins.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "weir/core/counted.h"
#include "weir/sdn-controller/levers/long_flows.h"
#include "weir/sdn-controller/levers/path_balancer.h"

namespace weir::sdn {
namespace {

// Of the heaviest flow, at its own NIC and anywhere. Lighter ones are ACKs, grants and the like.
constexpr double kHeavyAtItsNic = 0.125;
constexpr double kHeavyAnywhere = 0.02;
constexpr Time kWeightHalfLife = 5_s;
constexpr Time kUntilSflowShows = 2_s;
constexpr Time kLongGone = 120_s;

}  // namespace

void PathPins::observe(const Telemetry& telemetry, Plan& plan) {
  links_.follow(telemetry);
  is_any_switch_silent_ = !telemetry.silent.empty();
  const Time elapsed = telemetry.at - std::exchange(now_, telemetry.at);
  // Silence between bursts says nothing about which flows matter.
  const double kept = telemetry.flows.empty() ? 1 : std::exp2(-elapsed.over(kWeightHalfLife));
  for (auto& [id, flow] : flows_) {
    flow.weight *= kept;
    // Its switch has released it.
    if (!telemetry.down.empty() && !links_.is_up(flow.pinned)) flow.pinned.clear();
  }
  for (const FlowSample& sample : telemetry.flows) {
    Flow& flow = flows_[sample.id];
    flow.seen = sample;
    flow.weight += sample.sent.over(1_B);
    flow.last_seen = now_;
    // A switch that starts again has forgotten its pins.
    if (now_ > changed_at_ + kUntilSflowShows && view_.has_whole_path(sample) &&
        sample.path != flow.pinned && flow.on_trial.empty())
      flow.pinned.clear();
  }
  std::erase_if(flows_, [&](const auto& entry) {
    const Flow& flow = entry.second;
    if (now_ - flow.last_seen < kLongGone || !flow.on_trial.empty()) return false;
    if (!flow.pinned.empty()) release(flow, flow.pinned, "release: the flow is gone", plan);
    return true;
  });
}

void PathPins::forget_weights() {
  for (auto& [id, flow] : flows_) flow.weight = 0;
}

std::vector<PathPins::Flow*> PathPins::heavy_flows() {
  std::vector<double> heaviest(view_.topology().port_count());
  for (const auto& [id, flow] : flows_)
    heaviest[flow.seen.source()] = std::max(heaviest[flow.seen.source()], flow.weight);
  const double least = kHeavyAnywhere * std::ranges::max(heaviest);
  std::vector<Flow*> heavy;
  for (auto& [id, flow] : flows_) {
    if (flow.weight > std::max(least, kHeavyAtItsNic * heaviest[flow.seen.source()]))
      heavy.push_back(&flow);
  }
  return heavy;
}

std::optional<std::string> PathPins::try_better(Plan& plan) {
  // Samples are too few to give rates. Each flow wants what it would get if only the NICs held it
  // back.
  const std::vector<Flow*> heavy = heavy_flows();
  std::vector<const FlowSample*> samples;
  samples.reserve(heavy.size());
  for (const Flow* flow : heavy) samples.push_back(&flow->seen);
  const std::vector<double> demands = demands_of(view_, samples);
  std::vector<Flow*> placed;
  std::vector<PathBalancer::Flow> present;
  for (size_t i = 0; i < heavy.size(); ++i) {
    const FlowSample& seen = heavy[i]->seen;
    const Path& path = heavy[i]->pinned.empty() ? seen.path : heavy[i]->pinned;
    if (!view_.has_whole_path(seen) || !links_.is_up(path)) continue;
    placed.push_back(heavy[i]);
    present.push_back({seen.destination, demands[i], path});
  }
  PathBalancer balancer(view_, links_.routing(), present);
  const auto busiest = std::ranges::max_element(balancer.loads());
  const std::string why = fmt::format(
      "since flows want {:.0f}% of {}", 100 * *busiest,
      view_.topology().port_name(static_cast<PortId>(busiest - balancer.loads().begin())));
  balancer.balance();
  size_t moved = 0;
  for (size_t i = 0; i < placed.size(); ++i) {
    if (balancer.path(i) == present[i].path) continue;
    ++moved;
    Flow& flow = *placed[i];
    flow.on_trial = balancer.path(i);
    flow.seen.path = present[i].path;
    plan.flows.push_back({.seen = flow.seen,
                          .path = flow.on_trial,
                          .limit = flow.seen.limit,
                          .reason = "try: an emptier path, " + why});
  }
  if (moved == 0) return std::nullopt;
  changed_at_ = now_ + view_.settings().delay;
  return fmt::format("emptier paths for {}, {}", counted(moved, "flow"), why);
}

bool PathPins::have_flows_moved() const {
  return std::ranges::any_of(flows_, [&](const auto& entry) {
    return entry.second.last_seen > changed_at_ && entry.second.seen.path == entry.second.on_trial;
  });
}

void PathPins::keep() {
  for (auto& [id, flow] : flows_) {
    if (!flow.on_trial.empty()) flow.pinned = std::exchange(flow.on_trial, {});
  }
}

void PathPins::take_back(const std::string& reason, Plan& plan) {
  for (auto& [id, flow] : flows_) {
    const Path tried = std::exchange(flow.on_trial, {});
    if (tried.empty()) continue;
    changed_at_ = now_ + view_.settings().delay;
    // The guard would refuse any other path.
    if (is_any_switch_silent_) flow.pinned.clear();
    if (flow.pinned.empty()) {
      release(flow, tried, reason, plan);
      continue;
    }
    flow.seen.path = tried;
    plan.flows.push_back(
        {.seen = flow.seen, .path = flow.pinned, .limit = flow.seen.limit, .reason = reason});
  }
}

void PathPins::release(const Flow& flow, const Path& from, const std::string& reason, Plan& plan) {
  plan.flows.push_back({.seen = flow.seen,
                        .path = from,
                        .limit = flow.seen.limit,
                        .reason = reason,
                        .unpins = true});
}

}  // namespace weir::sdn
