#include "weir/formats/export/sonic_patch.h"

#include <algorithm>
#include <tuple>

#include "weir/formats/sonic/accounts.h"
#include "weir/formats/sonic/port_writer.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/typical_port.h"
#include "weir/formats/switch/dialect.h"

namespace weir::formats {
namespace {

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

std::vector<std::string> describe_split_rows(const sonic::Editor& editor) {
  std::vector<std::string> sentences;
  for (const auto& [row, users] : editor.split_rows()) {
    std::vector<std::string> ports(users.begin(), users.end());
    std::ranges::sort(ports, natural_less);
    sentences.push_back(
        fmt::format("{} cannot take the change in place, since {} {} it with other values.", row,
                    some_of(ports), ports.size() == 1 ? "needs" : "need"));
  }
  return sentences;
}

// What `config apply-patch` does with it, by its source.
void note_effects(const sonic::Json& before, const sonic::Json& after,
                  const sonic::ConfigDb& config, Draft& out) {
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
      !config.whole().metadata("asic_name").empty())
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

std::string rate_suffix(Rate rate) {
  return fmt::format("_{}_profile", rate.count() / (1_Mbps).count());
}

void note_what_sonic_lacks(const Policy& policy, Draft& out) {
  if (policy.pause_scope == PauseScope::link)
    out.omitted("flow_control: 802.3x, in place of which this has PFC");
  note_what_switches_lack(policy, out);
}

std::string SwitchPatch::forward() const {
  return patch_text(sonic::Json::diff(before, after, scope));
}

std::string SwitchPatch::rollback() const {
  return patch_text(sonic::Json::diff(after, before, scope));
}

SwitchPatcher::SwitchPatcher(const Document& policy, sonic::ConfigDb& config,
                             const SwitchSettings& device, Flags& flags, Draft& notes)
    : policy_(policy),
      config_(config),
      device_(device),
      flags_(flags),
      notes_(notes),
      before_(config.whole().json()),
      start_(before_) {
  if (config.ports().empty())
    config.start().fail("this names no port; give the switch's config_db.json");
  sonic::note_overrides(config, notes);
}

PortSettings SwitchPatcher::give_maps(PortSettings port, const PortSettings& model) {
  for (const char* field :
       {"dscp_to_tc_map", "tc_to_queue_map", "tc_to_pg_map", "pfc_to_queue_map", "pfc_to_pg_map"}) {
    if (const Node* map = config_.peek("PORT_QOS_MAP", {model.name}, field))
      start_["PORT_QOS_MAP"][port.name][field] = map->text;
  }
  port.has_maps = true;
  port.priority_of = model.priority_of;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    port.queues[priority].queue = model.queues[priority].queue;
    port.queues[priority].group = model.queues[priority].group;
  }
  return port;
}

void SwitchPatcher::change(PortSettings port, PortSettings present, PortSettings wanted) {
  if (!port.rate)
    notes_.assumed("links of 100Gbps where the files give no speed; --rate says otherwise");
  // Where the files only suggest that a priority is lossless, that has yet to be said.
  for (PortSettings* each : {&port, &present}) {
    for (QueueSettings& queue : each->queues) queue.lossless.value &= device_.has_pfc;
  }
  if (!policy_.mentions_watchdog && present.watchdog.value) {
    wanted.watchdog = present.watchdog;
    notes_.assumed("the switch keeps its watchdog; `watchdog: off` in the policy removes it");
  }
  changes_.push_back({std::move(port), std::move(present), std::move(wanted), "", {}});
}

SwitchPatch SwitchPatcher::finish() {
  const PortSettings& usual = *sonic::typical_port(device_);
  sonic::Editor editor(std::move(start_), config_.cards().own);
  std::optional<SwitchSettings> all;  // with the ports that --ports leaves out
  for (sonic::PortChange& change : changes_) {
    if (change.typical.rate != usual.rate)
      change.suffix = rate_suffix(change.typical.rate.value_or(LinkSpec().rate));
    change.platform_profile = [&, port = change.port] {
      Draft of_other_ports;
      if (!all) all = sonic::read_whole_switch(config_, flags_, of_other_ports);
      return sonic::find_platform_profile(config_, port, *all, flags_, notes_);
    };
    sonic::write_port(policy_, std::move(change), editor, flags_, notes_);
  }
  SwitchPatch patch{std::move(before_), editor.finish(),
                    config_.whole().asic.empty() ? "" : '/' + config_.whole().asic};
  refuse_unseen_rows(editor, config_);
  limit_poll_interval(patch.after, notes_);
  if (device_.has_pfc) note_what_stays(policy_.scenario.policy, usual, notes_);
  note_what_sonic_lacks(policy_.scenario.policy, notes_);
  note_effects(patch.before, patch.after, config_, notes_);
  patch.ports_taken_down = ports_taken_down(patch.before, patch.after, config_);
  patch.why_taken_down = describe_split_rows(editor);
  return patch;
}

}  // namespace weir::formats
