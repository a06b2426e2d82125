#include "weir/formats/scenario/sections.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/fabric/transport_kinds.h"
#include "weir/formats/keys/scenario.h"
#include "weir/formats/scenario/checks.h"
#include "weir/formats/scenario/nic.h"

namespace weir::formats {
namespace {

// The samples of a static controller only explain a run, and would cost more than its fluid does.
void sample_less_often(ControllerSettings& controller) {
  constexpr int64_t kTimesRarer = 10;
  if (controller.acts() || controller.interval != ControllerSettings{}.interval) return;
  controller.interval = controller.interval * kTimesRarer;
  controller.guards.stale_after = std::max(controller.guards.stale_after, controller.interval * 3);
  controller.guards.storm_after = std::max(controller.guards.storm_after, controller.interval);
}

}  // namespace

Scenario read_fabric(const Setting& root) {
  // First, because a later version may have keys that this one does not.
  check_version(root.at(keys::of<keys::ScenarioFile>().version));
  const auto& key = root.allow<keys::ScenarioFile>();
  Scenario scenario;
  scenario.seed = static_cast<uint64_t>(root.get(key.seed));
  const Setting topology = root.at(key.topology);
  scenario.calibration = read_calibration(root.at(key.calibration));
  const Setting transport = root.at(key.transport);
  const Setting policy = root.at(key.policy);
  const Setting kind = read_transport_kind(transport, scenario);
  const bool is_roce = scenario.transport.kind == TransportKind::roce;
  read_topology(topology, scenario);
  if (!is_roce) refuse_roce_settings(policy, kind);
  if (!is_roce)
    topology.refuse(keys::of<keys::Fabric>().shared_headroom, kind, "without RoCE's pauses");
  read_switching(root, scenario);
  read_nic(root, kind, scenario);
  scenario.policy = read_policy(policy, &scenario.topology, scenario.transport.nic);
  check_nic(root, scenario);
  if (!is_roce) read_other_transport(transport, policy, scenario);
  read_transport(transport, scenario);
  if (scenario.switching.scheduled && scenario.policy.uses_telemetry()) {
    root.at(key.switching)
        .fail("cells have no room for in-band telemetry; use a rate control without it");
  }
  assign_second_lanes(root, scenario);
  check_buffer(topology.optional(keys::of<keys::Fabric>().buffer).value_or(topology), scenario);
  warn_of_idle_marking(scenario);
  return scenario;
}

Scenario read_scenario(const Setting& root, Workloads workloads) {
  Scenario scenario = read_fabric(root);
  const auto& key = keys::of<keys::ScenarioFile>();
  root.update(key.stop, scenario.stop);
  root.update(key.fast, scenario.is_fast);
  // Refusing it would keep TCP out of a fast comparison of transports.
  if (scenario.is_fast && !is_built_in(scenario.transport.kind)) {
    scenario.is_fast = false;
    scenario.warnings.push_back(fmt::format(
        "only ns-3 has transport.kind: {}, so this is no fast run: every packet is sent",
        name_of(scenario.transport.kind)));
  }
  if (scenario.is_fast) sample_less_often(scenario.policy.controller);
  if (workloads == Workloads::may_be_left_out) root.with_default(key.workloads, "none");
  const Setting list = root.at(key.workloads);
  if (!list.is_word("none")) {
    read_workloads(root, list, workloads, scenario);
  } else if (workloads == Workloads::needed) {
    list.fail("there is nothing to run; add a workload, or use `weir lab up`");
  }
  if (const std::optional<Setting> faults = root.optional(key.faults))
    read_faults(*faults, scenario);
  if (const std::optional<Setting> expect = root.optional(key.expect)) {
    read_expectations(*expect, scenario);
  }
  if (const std::optional<Setting> goal = root.optional(key.minimise)) read_goal(*goal, scenario);
  warn_of_unreachable_classes(scenario);
  warn_of_idle_faults(scenario);
  return scenario;
}

void check_version(const Field& version) {
  if (version.integer(1, INT32_MAX) > kScenarioVersion) {
    version.fail(
        fmt::format("this release reads format {} and no later; upgrade Weir", kScenarioVersion));
  }
}

}  // namespace weir::formats
