#include <fmt/format.h>

#include <filesystem>

#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr uint32_t kIntervalsUntilStale = 3;
constexpr uint32_t kIntervalsUntilStorm = 5;
constexpr uint32_t kLongestDelay = 1000;  // in intervals

struct Preset {
  std::string_view name;
  EcnProfile profile;
};

constexpr std::array<Preset, 4> kPresets{{
    {"dcqcn", {{5_KB}, {200_KB}, 0.01}},
    {"hpcc", {{.of_link = 32_us}, {.of_link = 128_us}, 0.2}},
    {"cumulus", {{150_KB}, {1500_KB}, 1}},
    {"simai", {{800_KB}, {3200_KB}, 0.2}},
}};

void read_external(const Field& section, ExternalTunerSettings& out) {
  const Field command = section.required("command", "[python3, tuner.py]");
  if (command.is(Node::Kind::scalar) && command.text().find(' ') != std::string::npos) {
    command.fail("no shell reads this; write it as a list, like [python3, tuner.py]");
  }
  for (const Field& word : command.one_or_more()) {
    out.command.push_back(word.text());
  }
  if (out.command.empty() || out.command.front().empty())
    command.fail("this names no program; write it like [python3, tuner.py]");
  // The resolved scenario is run from elsewhere, so it gets the whole path.
  const auto beside = [](const Field& field) {
    const std::filesystem::path file =
        field.where().on_command_line() ? "-" : *field.where().source;
    return std::filesystem::absolute(file).parent_path();
  };
  const Field folder = section.with_default("folder", beside(command).string());
  out.folder = (beside(folder) / folder.text()).lexically_normal();
  folder.rewrite(out.folder);
  out.reply_within = section.quantity_or("reply_within", out.reply_within, 1_ms, 60_s);
}

// Their defaults follow the interval, and so are not written out.
GuardSettings read_guards(const std::optional<Field>& section, Time interval) {
  GuardSettings out{.stale_after = interval * kIntervalsUntilStale,
                    .storm_after = interval * kIntervalsUntilStorm};
  if (!section) return out;
  section->allow_keys({"max_step", "rollback", "stale_after", "storm_after"});
  if (const auto step = section->optional("max_step")) out.max_step = step->number(1.1, 1e6);
  if (const auto rollback = section->optional("rollback")) out.rollback = rollback->boolean();
  section->update("stale_after", out.stale_after, 1_us, kLongestTime);
  section->update("storm_after", out.storm_after, 1_us, kLongestTime);
  if (out.stale_after < interval) {
    section->required("stale_after", "")
        .fail("every sample would be stale; make this no shorter than `interval`");
  }
  if (out.storm_after < interval) {
    section->required("storm_after", "")
        .fail(
            "a storm could come and go between two samples; make this no shorter than `interval`");
  }
  return out;
}

std::vector<Tenant> read_tenants(const Field& list, const Topology* topology) {
  std::vector<Tenant> tenants;
  std::map<NodeId, std::string> owners;
  double shares = 0;
  for (const Field& item : list.items()) {
    item.allow_keys({"name", "hosts", "share"});
    const Field name = item.required("name", "research");
    const Field hosts = item.required("hosts", "h0-h3");
    const Field share = item.required("share", "50%");
    Tenant tenant{name.name(), {}, share.number(0.01, 1)};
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

void read_mode(const Field& section, const Topology* topology, ControllerSettings& out) {
  const Field mode = section.with_default("mode", "live");
  const size_t chosen = mode.choice({"live", "shadow", "canary"});
  out.shadow = chosen == 1;
  if (!mode.is_word("canary")) {
    section.refuse("switches", mode, "unless mode is canary");
    return;
  }
  const Field switches = section.required("switches", "[leaf0]");
  const std::vector<Field> names = switches.one_or_more();
  if (names.empty()) switches.fail("the list is empty; name a switch, or use mode: shadow");
  for (const Field& name : names) {
    if (topology != nullptr) out.canaries.push_back(read_switch(name, *topology));
  }
}

void read_levers(const Field& section, const Topology* topology, ControllerSettings& out) {
  out.placement = section.with_default("placement", "off").boolean();
  const Field pacing = section.with_default("pacing", "off");
  out.pacing = pacing.boolean();
  if (!out.pacing) section.refuse("tenants", pacing, "unless pacing is on");
  if (const auto tenants = section.optional("tenants"))
    out.tenants = read_tenants(*tenants, topology);
}

}  // namespace

Objective read_objective(const Field& section, Objective defaults) {
  section.allow_keys({"queue_delay_p99", "pause_share"});
  return {section.quantity_or("queue_delay_p99", defaults.queue_delay_p99, 1_ns, 10_s),
          section.with_default("pause_share", fmt::to_string(defaults.pause_share)).number(0, 1)};
}

ClassDefaults read_controller(const Field& section, const Topology* topology,
                              ControllerSettings& out) {
  section.allow_keys({"kind", "preset", "command", "folder", "reply_within", "interval", "delay",
                      "objective", "placement", "pacing", "tenants", "guards", "mode", "switches"});
  const Field kind = section.with_default("kind", "static");
  out.kind = static_cast<ControllerKind>(
      kind.choice({"static", "adaptive", "stepper", "free-buffer", "external"}));
  if (out.kind == ControllerKind::external) {
    read_external(section, out.external);
  } else {
    for (const std::string_view key : {"command", "folder", "reply_within"})
      section.refuse(key, kind, "unless kind is external");
  }
  read_levers(section, topology, out);
  read_mode(section, topology, out);
  out.delay = out.interval = section.quantity_or("interval", out.interval, 1_us, 10_s);
  const Field delay = section.with_default("delay", "auto");
  if (!delay.is_word("auto"))
    out.delay = delay.quantity(Time(), std::min(10_s, out.interval * kLongestDelay));
  const std::optional<Field> guards = section.optional("guards");
  out.guards = read_guards(guards, out.interval);
  if (!out.acts()) {
    constexpr std::string_view kIdle = "under a static controller, which changes nothing";
    if (!delay.is_word("auto")) section.refuse("delay", kind, kIdle);
    if (!section.required("mode", "").is_word("live")) {
      section.refuse("switches", kind, kIdle);
      section.refuse("mode", kind, kIdle);
    }
    for (const std::string_view key : {"max_step", "rollback"}) {
      if (guards) guards->refuse(key, kind, kIdle);
    }
  }

  ClassDefaults defaults{.starts_from_objective = out.kind == ControllerKind::adaptive &&
                                                  !out.shadow && out.canaries.empty()};
  if (const std::optional<Field> preset = section.optional("preset")) {
    defaults.preset.emplace(*preset, preset->row_of(kPresets).profile);
  }
  if (out.acts() || section.optional("objective"))
    defaults.objective = read_objective(section.section("objective"), {});
  return defaults;
}

}  // namespace weir::formats
