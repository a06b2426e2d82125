#include <fmt/format.h>

#include <bit>
#include "weir/core/topology/lanes.h"
#include "weir/formats/keys/scenario.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

std::optional<ScheduledSettings> read_scheduled(const Setting& field, const Scenario& scenario) {
  const auto& key = keys::of<keys::Switching>();
  const bool has_keys = field.is(Node::Kind::mapping);
  const Setting kind = has_keys ? field.at(key.kind) : field;
  if (has_keys) field.allow<keys::Switching>();
  if (key.kind.read(kind) == keys::Switching::Kind::packet) {
    if (has_keys)
      field.refuse({&key.cell, &key.cell_header, &key.credit}, kind,
                   "unless switching is scheduled");
    return std::nullopt;
  }
  const Topology& topology = scenario.topology;
  if (!std::ranges::count(std::array{TransportKind::roce, TransportKind::tcp},
                          scenario.transport.kind)) {
    kind.fail(
        fmt::format("a scheduled fabric carries RoCE and TCP, and {} needs switches of its own "
                    "kind; remove one of the two",
                    name_of(scenario.transport.kind)));
  }
  if (topology.switch_count() == 1 || topology.layout().is_torus() ||
      topology.layout().is_dragonfly())
    kind.fail(
        "a scheduled fabric has line cards under fabric switches; use a leaf-spine or a fat tree");

  ScheduledSettings out{.credit = scenario.transport.largest_frame()};
  if (!has_keys) return out;
  out.cell = field.get(key.cell);
  out.cell_framing.header = field.get(key.cell_header);
  field.update(key.credit.from(out.credit), out.credit);
  return out;
}

// Returns the key that decided it.
Setting read_load_balancing(const Setting& root, const Setting& transport_kind,
                            Scenario& scenario) {
  SwitchingSettings& out = scenario.switching;
  const auto& top = keys::of<keys::ScenarioFile>();
  const auto& key = keys::of<keys::Balancing>();
  const Setting field = root.at(top.load_balancing);
  const bool has_keys = field.is(Node::Kind::mapping);
  if (has_keys) field.allow<keys::Balancing>();
  Setting kind = has_keys ? field.at(key.kind) : field;
  const keys::Balancing::Kind chosen = key.kind.read(kind);
  const bool is_torus = scenario.topology.layout().is_torus();
  if (has_keys && !kind.is_word("flowlet"))
    field.refuse(key.gap, kind, "unless the kind is flowlet");
  if (kind.is_word("auto")) {
    if (scenario.transport.kind == TransportKind::infiniband && !is_torus)
      out.balancing = LoadBalancing::adaptive;
    return transport_kind;
  }
  if (out.scheduled) {
    const Setting switching = root.at(top.switching);
    root.refuse(top.load_balancing,
                switching.is(Node::Kind::mapping) ? switching.at(keys::of<keys::Switching>().kind)
                                                  : switching,
                "in a scheduled fabric, which sprays cells");
    return transport_kind;
  }
  out.balancing = static_cast<LoadBalancing>(chosen);
  if (is_torus && out.balancing != LoadBalancing::ecmp)
    kind.fail("a torus has one route for each pair of switches; remove this");
  if (scenario.topology.switch_count() == 1 && out.balancing != LoadBalancing::ecmp)
    kind.fail("one switch has no paths to choose among; remove this");
  if (has_keys && out.balancing == LoadBalancing::flowlet) out.flowlet_gap = field.get(key.gap);
  return kind;
}

void refuse_if_on(const Setting& section, const keys::Row& key, const Setting& cause,
                  std::string_view why) {
  const std::optional<Setting> field = section.optional(key);
  if (field && (!field->is(Node::Kind::scalar) || field->boolean()))
    section.refuse(key, cause, why);
}

}  // namespace

void refuse_acting_controller(const Setting& policy, const Setting& cause, std::string_view why) {
  refuse_if_on(policy, keys::of<keys::PolicyFile>().watchdog, cause, why);
  const Setting controller = policy.at(keys::of<keys::PolicyFile>().controller);
  const auto& key = keys::of<keys::Controller>();
  const std::optional<Setting> kind = controller.optional(key.kind);
  if (controller.given(key.telemetry) == TelemetrySource::switches)
    controller.refuse(key.telemetry, cause, why);
  const bool has_tuner = kind && !kind->is_word("static");
  if (!has_tuner && !controller.given(key.placement).value_or(false) &&
      !controller.given(key.pacing).value_or(false) &&
      !controller.given(key.nic_tuning).value_or(false))
    return;
  if (has_tuner) controller.refuse(key.kind, cause, why);
  refuse_if_on(controller, key.placement, cause, why);
  refuse_if_on(controller, key.pacing, cause, why);
  refuse_if_on(controller, key.nic_tuning, cause, why);
  controller.refuse({&key.command, &key.folder, &key.reply_within, &key.delay, &key.tenants,
                     &key.guards, &key.mode, &key.switches},
                    cause, why);
}

void read_switching(const Setting& root, Scenario& scenario) {
  SwitchingSettings& out = scenario.switching;
  const auto& key = keys::of<keys::ScenarioFile>();
  const Setting switching = root.at(key.switching);
  out.scheduled = read_scheduled(switching, scenario);
  const Setting balancing = read_load_balancing(
      root, root.at(key.transport).at(keys::of<keys::Transport>().kind), scenario);
  scenario.transport.expects_disorder =
      out.balancing == LoadBalancing::adaptive || out.balancing == LoadBalancing::spray;

  const Setting policy = root.at(key.policy);
  if (out.scheduled || out.balancing != LoadBalancing::ecmp) {
    refuse_if_on(policy.at(keys::of<keys::PolicyFile>().controller),
                 keys::of<keys::Controller>().placement, out.scheduled ? switching : balancing,
                 "where the switches choose each packet's path");
  }
  if (needs_second_lane(scenario.topology, out.balancing)) {
    const bool is_torus = scenario.topology.layout().is_torus();
    refuse_acting_controller(
        policy, is_torus ? root.at(key.topology).at(keys::of<keys::Torus>().size) : balancing,
        "where routes change lanes, since it sees only the first");
  }
}

void assign_second_lanes(const Setting& root, Scenario& scenario) {
  if (!needs_second_lane(scenario.topology, scenario.switching.balancing)) return;
  PriorityMask taken = mask_of(scenario.policy.cnp_priority);
  for (const TrafficClass& traffic_class : scenario.policy.classes)
    taken |= mask_of(traffic_class.priority);
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    if (!traffic_class.lossless) continue;
    if (taken == UINT8_MAX) {
      const Setting policy = root.at(keys::of<keys::ScenarioFile>().policy);
      policy.at(keys::of<keys::PolicyFile>().classes)
          .fail(
              "on this topology each lossless class takes two of the 8 priorities, and CNPs take "
              "one; "
              "use fewer classes");
    }
    const auto spare = static_cast<Priority>(std::countr_one(taken));
    scenario.switching.second_lanes[traffic_class.priority] = spare;
    taken |= mask_of(spare);
  }
}

}  // namespace weir::formats
