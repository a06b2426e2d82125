#include <fmt/format.h>

#include <filesystem>

#include "weir/core/telemetry/readings.h"
#include "weir/formats/keys/controller.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr uint32_t kIntervalsUntilStale = 3;
constexpr uint32_t kIntervalsUntilStorm = 5;
constexpr uint32_t kLongestDelay = 1000;  // in intervals

void read_external(const Setting& section, ExternalTunerSettings& out) {
  const auto& key = keys::of<keys::Controller>();
  const Setting command = section.at(key.command);
  if (command.is(Node::Kind::scalar) && command.text().find(' ') != std::string::npos) {
    command.fail("no shell reads this; write it as a list, like [python3, tuner.py]");
  }
  for (const Setting& word : command.one_or_more()) {
    out.command.push_back(word.text());
  }
  if (out.command.empty() || out.command.front().empty())
    command.fail("this names no program; write it like [python3, tuner.py]");
  // The resolved scenario is run from elsewhere, so it gets the whole path.
  const auto beside = [](const Setting& field) {
    const std::filesystem::path file =
        field.where().on_command_line() ? "-" : *field.where().source;
    return std::filesystem::absolute(file).parent_path();
  };
  const Setting folder = section.with_default(key.folder, beside(command).string());
  out.folder = (beside(folder) / folder.text()).lexically_normal();
  folder.rewrite(out.folder);
  out.reply_within = section.get(key.reply_within);
}

// Their defaults follow the interval, and so are not written out.
GuardSettings read_guards(const std::optional<Setting>& section, Time interval) {
  GuardSettings out{.stale_after = interval * kIntervalsUntilStale,
                    .storm_after = interval * kIntervalsUntilStorm};
  if (!section) return out;
  const auto& key = section->allow<keys::Guards>();
  out.max_step = section->get(key.max_step);
  out.rollback = section->get(key.rollback);
  section->update(key.stale_after, out.stale_after);
  section->update(key.storm_after, out.storm_after);
  if (out.stale_after < interval) {
    section->at(key.stale_after)
        .fail("every sample would be stale; make this no shorter than `interval`");
  }
  if (out.storm_after < interval) {
    section->at(key.storm_after)
        .fail(
            "a storm could come and go between two samples; make this no shorter than `interval`");
  }
  return out;
}

std::vector<Tenant> read_tenants(const Setting& list, const Topology* topology) {
  std::vector<Tenant> tenants;
  std::map<NodeId, std::string> owners;
  double shares = 0;
  for (const Setting& item : list.items()) {
    const auto& key = item.allow<keys::TenantShare>();
    const Setting name = item.at(key.name);
    const Setting hosts = item.at(key.hosts);
    const Setting share = item.at(key.link_share);
    Tenant tenant{key.name.read(name), {}, key.link_share.read(share)};
    if (std::ranges::count(tenants, tenant.name, &Tenant::name) != 0)
      name.fail("another tenant has this name; give each one of its own");
    if ((shares += tenant.share) > 1.000001) share.fail("the shares come to over 100%; lower one");
    for (const RankId rank :
         topology != nullptr ? read_ranks(hosts, *topology) : std::vector<RankId>()) {
      const NodeId host = topology->host_of(rank);
      const auto [owner, added] = owners.emplace(host, tenant.name);
      if (added) tenant.hosts.push_back(host);
      if (owner->second == tenant.name) continue;
      hosts.fail(fmt::format("{} belongs to tenant {} already; give each host to one",
                             topology->node(host).name, in_quotes(owner->second)));
    }
    tenants.push_back(std::move(tenant));
  }
  return tenants;
}

void read_mode(const Setting& section, const Topology* topology, ControllerSettings& out) {
  const auto& key = keys::of<keys::Controller>();
  const keys::Controller::Mode mode = section.get(key.mode);
  out.shadow = mode == keys::Controller::Mode::shadow;
  if (mode != keys::Controller::Mode::canary) {
    section.refuse(key.switches, section.at(key.mode), "unless mode is canary");
    return;
  }
  const Setting switches = section.at(key.switches);
  const std::vector<Setting> names = switches.one_or_more();
  if (names.empty()) switches.fail("the list is empty; name a switch, or use mode: shadow");
  for (const Setting& name : names) {
    if (topology != nullptr) out.canaries.push_back(read_switch(name, *topology));
  }
}

void read_levers(const Setting& section, const Topology* topology, ControllerSettings& out) {
  const auto& key = keys::of<keys::Controller>();
  out.placement = section.get(key.placement);
  out.pacing = section.get(key.pacing);
  out.nic_tuning = section.get(key.nic_tuning);
  if (!out.pacing) section.refuse(key.tenants, section.at(key.pacing), "unless pacing is on");
  if (const auto tenants = section.optional(key.tenants))
    out.tenants = read_tenants(*tenants, topology);
}

Time read_interval(const Setting& section, const ControllerSettings& settings) {
  const auto& key = keys::of<keys::Controller>();
  if (!settings.reads_switches()) return section.get(key.interval);
  if (settings.pacing) {
    section.at(key.pacing)
        .fail("pacing needs each flow's rate, which no switch reports; use nic_tuning instead");
  }
  if (settings.kind == ControllerKind::free_buffer) {
    section.at(key.kind).fail(
        "this tuner follows the pool from moment to moment, which no switch reports; use adaptive");
  }
  const Time interval = section.get(key.interval.defaulting_to(kQuickestCounterPoll));
  if (interval < kQuickestCounterPoll) {
    section.at(key.interval)
        .fail(
            "SONiC polls its counters every 100 ms at best; use 100ms or more, or telemetry: "
            "model");
  }
  return interval;
}

}  // namespace

Objective read_objective(const Setting& section, Objective defaults) {
  const auto& key = section.allow<keys::Bounds>();
  return {section.get(key.queue_delay_p99.defaulting_to(defaults.queue_delay_p99)),
          section.get(key.pause_share.defaulting_to(defaults.pause_share))};
}

ClassDefaults read_controller(const Setting& section, const Topology* topology,
                              ControllerSettings& out) {
  const auto& key = section.allow<keys::Controller>();
  const Setting kind = section.at(key.kind);
  out.kind = key.kind.read(kind);
  if (out.kind == ControllerKind::external) {
    read_external(section, out.external);
  } else {
    section.refuse({&key.command, &key.folder, &key.reply_within}, kind, "unless kind is external");
  }
  read_levers(section, topology, out);
  read_mode(section, topology, out);
  out.telemetry = section.get(key.telemetry);
  out.interval = read_interval(section, out);
  const std::optional<Time> delay =
      section.get(key.delay.up_to(std::min(key.delay.values.most, out.interval * kLongestDelay)));
  out.delay = delay.value_or(out.interval);
  const std::optional<Setting> guards = section.optional(key.guards);
  out.guards = read_guards(guards, out.interval);
  if (!out.acts()) {
    constexpr std::string_view kIdle = "under a static controller, which changes nothing";
    if (delay) section.refuse(key.delay, kind, kIdle);
    if (section.get(key.mode) != keys::Controller::Mode::live)
      section.refuse({&key.switches, &key.mode}, kind, kIdle);
    const auto& guard = keys::of<keys::Guards>();
    if (guards) guards->refuse({&guard.max_step, &guard.rollback}, kind, kIdle);
  } else if (guards && out.learns_thresholds()) {
    guards->refuse(keys::of<keys::Guards>().rollback, section.at(key.telemetry),
                   "where the tuner takes back its own changes");
  }

  ClassDefaults defaults{.starts_from_objective = out.kind == ControllerKind::adaptive &&
                                                  !out.reads_switches() && !out.shadow &&
                                                  out.canaries.empty()};
  if (const std::optional<Setting> preset = section.optional(key.preset)) {
    defaults.preset.emplace(*preset, preset->row_of(keys::kEcnPresets).profile);
  }
  // Counters only bound a delay from above, so to keep one that nobody asked for would cost time.
  if ((out.acts() && !out.reads_switches()) || section.optional(key.objective))
    defaults.objective = read_objective(section.section(key.objective), {});
  return defaults;
}

}  // namespace weir::formats
