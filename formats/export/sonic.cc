// SONiC: a fragment of config_db.json, or a JSON patch for `config apply-patch`.
#include <algorithm>
#include <tuple>

#include "weir/formats/export/export.h"
#include "weir/formats/sonic/accounts.h"
#include "weir/formats/sonic/port_writer.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/switches.h"
#include "weir/formats/sonic/typical_port.h"
#include "weir/formats/switch/dialect.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats {
namespace {

std::string rate_suffix(Rate rate) {
  return fmt::format("_{}_profile", rate.count() / (1_Mbps).count());
}

void note_what_sonic_lacks(const Policy& policy, Draft& out) {
  if (policy.pause_scope == PauseScope::link)
    out.omitted("flow_control: 802.3x, in place of which this has PFC");
  note_what_switches_lack(policy, out);
}

// One operation to a line.
std::string patch_text(const sonic::Json& patch) {
  std::vector<std::string> lines;
  for (const sonic::Json& operation : patch) lines.push_back(operation.dump());
  return lines.empty() ? "[]\n" : fmt::format("[\n  {}\n]\n", fmt::join(lines, ",\n  "));
}

// SONiC refuses one that is longer than any port's times, and some ports may have kept theirs.
void limit_poll_interval(sonic::Json& config, Draft& out) {
  const sonic::Json::json_pointer poll("/PFC_WD/GLOBAL/POLL_INTERVAL");
  if (!config.contains(poll)) return;
  const auto milliseconds = [](const sonic::Json& row, const char* field) {
    return sonic::integer_in(row, field).value_or(INT64_MAX);
  };
  for (const sonic::Json& row : config["PFC_WD"]) {
    for (const char* time : {"detection_time", "restoration_time"}) {
      if (milliseconds(row, time) >= milliseconds(config[poll.parent_pointer()], "POLL_INTERVAL"))
        continue;
      config[poll] = std::to_string(milliseconds(row, time));
      out.rounded(
          "watchdog.poll down to the shortest time of any port, since the switch has one for all");
    }
  }
}

// The ports whose rows differ, in the tables that `config apply-patch` changes only while a port is
// down.
std::vector<std::string> ports_taken_down(const sonic::Json& before, const sonic::Json& after,
                                          const sonic::ConfigDb& config) {
  std::set<std::string> ports;
  for (const char* table : {"QUEUE", "PORT_QOS_MAP", "BUFFER_PG", "BUFFER_QUEUE"}) {
    const sonic::Json old_rows = before.value(table, sonic::Json::object());
    const sonic::Json new_rows = after.value(table, sonic::Json::object());
    for (const auto& [rows, others] :
         {std::tie(old_rows, new_rows), std::tie(new_rows, old_rows)}) {
      for (const auto& row : rows.items()) {
        if (others.value(row.key(), sonic::Json()) == row.value()) continue;
        for (const sonic::Cell& cell :
             sonic::cells_of_key(row.key(), config.cards().own, config.start()))
          ports.insert(cell.port);
      }
    }
  }
  std::vector<std::string> names(ports.begin(), ports.end());
  std::ranges::sort(names, natural_less);
  return names;
}

// What `config apply-patch` does with it, by its source.
void note_effects(const sonic::Json& before, const sonic::Json& after,
                  const sonic::ConfigDb& config, Draft& out) {
  if (before == after) out.note({"nothing", "the configuration is as the policy has it already"});
  if (const std::vector<std::string> ports = ports_taken_down(before, after, config);
      !ports.empty())
    note_disturbance("the patch, and its rollback, change what ports refer to",
                     fmt::format("`config apply-patch` takes {} down and up", some_of(ports, 8)),
                     out);
  std::vector<std::string> new_tables;
  for (const sonic::Json& operation : sonic::Json::diff(before, after)) {
    const std::string path = operation["path"];
    const auto is_in = [&](const std::string& table) {
      return path == '/' + table || path.starts_with('/' + table + '/');
    };
    const ptrdiff_t depth = std::ranges::count(path, '/');
    if (depth == 1 && operation["op"] == "add") new_tables.push_back(path.substr(1));
    if (is_in("BUFFER_POOL") ||
        (is_in("BUFFER_PROFILE") && depth == 3 && !path.ends_with("/dynamic_th") &&
         !path.ends_with("/xoff")) ||
        path == "/PFC_WD" || path == "/PFC_WD/GLOBAL") {
      out.warning(fmt::format(
          "`config apply-patch` may refuse {}; if so, patch config_db.json and reload it, which "
          "takes every port down",
          path));
    }
  }
  if (!new_tables.empty())
    out.warning(fmt::format(
        "the files have no {}, so the patch adds each whole; if the switch has one, that would "
        "replace it, so give --from all of config_db.json",
        fmt::join(new_tables, ", ")));
  if (before != after && !config.cards().others.empty())
    out.assumed(
        "each line card gets a patch of its own; this card's queues for the others' ports change "
        "only with a profile that they share");
  if (before != after && config.whole().asic.empty() &&
      !sonic::metadata_in(before, "asic_name").empty())
    out.assumed(
        "the switch has one ASIC; for one of several, give --from the file of all that `config "
        "save FILE` writes, so that each path names its ASIC");
}

// A new profile in its place would lose whatever else it holds.
void refuse_unseen_rows(const sonic::Editor& editor, const sonic::ConfigDb& config) {
  for (const std::string& name : editor.unseen_rows()) {
    if (const auto found = config.dangling().find(name); found != config.dangling().end())
      found->second.fail(in_quotes(name) +
                         " has to change, and is in none of these files; add its file with --from");
  }
}

void note_what_stays(const Policy& policy, const PortSettings& usual, Draft& out) {
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if (usual.queues[priority].lossless.value &&
        std::ranges::count(policy.classes, priority, &TrafficClass::priority) == 0)
      out.omitted(fmt::format("priority {}, which has no class in the policy, and stays lossless",
                              priority));
  }
}

}  // namespace

void export_sonic(const Document& policy, Flags& flags, Draft& out) {
  export_sonic_fragment(policy, {}, flags, out);
}

void export_sonic_fragment(const Document& policy, std::span<const SourceFile> lookup, Flags& flags,
                           Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  std::optional<sonic::ConfigDb> table;
  if (!lookup.empty()) table = sonic::only_switch(lookup, flags);
  const std::vector<PortGroup> groups = port_groups(
      policy, flags, [](size_t place) { return fmt::format("Ethernet{}", 8 * place); }, out);
  const Time cable = wanted.lossless_priorities() != 0 ? longest_cable(policy, flags, out) : Time();
  sonic::Editor editor(sonic::Json::object());
  PortSettings blank{.round_trip = cable * 2};
  for (Priority priority = 0; priority < kPriorities; ++priority)
    blank.queues[priority].queue = priority;
  const auto platform_profile = [&] {
    return table ? sonic::find_platform_profile(*table, blank, {}, flags, out)
                 : sonic::PlatformProfile();
  };
  for (const PortGroup& group : groups) {
    blank.rate = group.rate;
    const std::string suffix = &group == &groups.front() ? "" : rate_suffix(group.rate);
    for (const std::string& name : group.names) {
      blank.name = name;
      sonic::write_port(policy, {blank, blank, group.settings, suffix, platform_profile}, editor,
                        flags, out);
    }
  }
  out.text = editor.finish().dump(4) + '\n';
  out.assumed(
      "the ports have no QoS yet: this replaces their maps and profiles, and a DSCP of no class "
      "gets priority 0; to keep what they have, give --from config_db.json");
  note_disturbance(
      "loading this changes what ports refer to",
      "`config apply-patch` takes those ports down and up, and `config reload` all ports", out);
  note_what_sonic_lacks(wanted, out);
}

std::string export_sonic_patch(const Document& policy, std::span<const SourceFile> present,
                               Flags& flags, Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  sonic::ConfigDb config = sonic::only_switch(present, flags);
  if (config.ports().empty())
    config.start().fail("this names no port; give the switch's config_db.json");
  sonic::note_overrides(config, out);
  SwitchSettings device = sonic::read_switch(config, flags, out);
  // Where the files only suggest that a priority is lossless, that has yet to be said.
  for (PortSettings& port : device.ports) {
    for (QueueSettings& queue : port.queues)
      queue.lossless.value = queue.lossless.value && device.has_pfc;
  }
  const sonic::Json& before = config.whole().json;
  sonic::Editor editor(before, config.cards().own);
  const PortSettings* usual = sonic::typical_port(device);
  std::map<std::optional<Rate>, const PortSettings*> typical;
  std::optional<SwitchSettings> all;  // with the ports that --ports leaves out
  std::vector<std::string> unlike;
  std::vector<std::string> unused;
  for (const PortSettings& port : device.ports) {
    if (usual->has_pfc() && !port.has_maps) {
      unused.push_back(port.name);
      continue;
    }
    if (!typical.contains(port.rate)) typical[port.rate] = sonic::typical_port(device, port.rate);
    const PortSettings& model =
        sonic::are_alike(*typical[port.rate], *usual) ? *typical[port.rate] : *usual;
    if (!port.rate)
      out.assumed("links of 100Gbps where the files give no speed; --rate says otherwise");
    const Rate rate = model.rate.value_or(LinkSpec().rate);
    const auto platform_profile = [&] {
      Draft of_other_ports;
      if (!all) all = sonic::read_whole_switch(config, flags, of_other_ports);
      return sonic::find_platform_profile(config, port, *all, flags, out);
    };
    sonic::PortChange change{port, model, port_settings_of(policy, rate),
                             model.rate == usual->rate ? "" : rate_suffix(rate), platform_profile};
    if (!policy.mentions_watchdog && model.watchdog.value) {
      change.wanted.watchdog = model.watchdog;
      out.assumed("the switch keeps its watchdog; `watchdog: off` in the policy removes it");
    }
    sonic::write_port(policy, std::move(change), editor, flags, out);
    if (!sonic::are_alike(port, model) || port.queues != model.queues) unlike.push_back(port.name);
  }
  sonic::Json after = editor.finish();
  refuse_unseen_rows(editor, config);
  limit_poll_interval(after, out);
  if (!unlike.empty()) {
    out.omitted(
        fmt::format("making {} like {}: they get only what the policy changes there; --ports "
                    "patches them alone",
                    some_of(unlike), usual->name));
  }
  if (!unused.empty())
    out.omitted(some_of(unused) +
                ", for having no row of PORT_QOS_MAP; --ports patches them alone");
  note_what_stays(wanted, *usual, out);
  note_what_sonic_lacks(wanted, out);
  note_effects(before, after, config, out);
  const std::string scope = config.whole().asic.empty() ? "" : '/' + config.whole().asic;
  out.text = patch_text(sonic::Json::diff(before, after, scope));
  return patch_text(sonic::Json::diff(after, before, scope));
}

}  // namespace weir::formats
