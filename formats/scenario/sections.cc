#include "weir/formats/scenario/sections.h"

#include <fmt/format.h>

#include "weir/formats/scenario/checks.h"

namespace weir::formats {

Scenario read_fabric(const Field& root) {
  // First, because a later version may have keys that this one does not.
  check_version(root.with_default("version", std::to_string(kVersionIfLeftOut)));
  root.allow_keys({"version", "seed", "topology", "transport", "switching", "load_balancing",
                   "policy", "workloads", "faults", "stop", "expect", "minimise", "variants"});
  Scenario scenario;
  scenario.seed = static_cast<uint64_t>(root.with_default("seed", "1").integer(0, INT64_MAX));
  const Field topology = root.required("topology", "{kind: star, hosts: 8}");
  const Field transport = root.section("transport");
  const Field policy = root.section("policy");
  const Field kind = read_transport_kind(transport, scenario);
  const bool is_roce = scenario.transport.kind == TransportKind::roce;
  read_topology(topology, scenario);
  if (!is_roce) refuse_roce_settings(policy, kind);
  read_switching(root, scenario);
  scenario.policy = read_policy(policy, &scenario.topology);
  if (!is_roce) read_other_transport(transport, policy, scenario);
  read_transport(transport, scenario);
  if (scenario.switching.scheduled && scenario.policy.uses_telemetry()) {
    root.required("switching", "")
        .fail("cells have no room for in-band telemetry; use a rate control without it");
  }
  assign_second_lanes(root, scenario);
  check_buffer(topology.required("buffer", ""), scenario);
  warn_of_idle_marking(scenario);
  return scenario;
}

Scenario read_scenario(const Field& root, Workloads workloads) {
  Scenario scenario = read_fabric(root);
  root.update("stop", scenario.stop, 1_ns, kLongestRun);
  if (workloads == Workloads::may_be_left_out) root.with_default("workloads", "none");
  const Field list = root.required("workloads", "[{kind: all-reduce, size: 8MB}]");
  if (!list.is_word("none")) {
    read_workloads(list, scenario);
  } else if (workloads == Workloads::needed) {
    list.fail("there is nothing to run; add a workload, or use `weir lab up`");
  }
  if (const std::optional<Field> faults = root.optional("faults")) read_faults(*faults, scenario);
  if (const std::optional<Field> expect = root.optional("expect")) {
    read_expectations(*expect, scenario);
  }
  if (const std::optional<Field> goal = root.optional("minimise")) read_goal(*goal, scenario);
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
