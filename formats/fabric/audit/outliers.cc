#include "weir/formats/fabric/audit/outliers.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "weir/formats/fabric/audit/peers.h"

namespace weir::formats::fabric {
namespace {

using Deviations = std::vector<const Deviation*>;

// By Aspect.
constexpr auto kEffects = std::to_array<std::string_view>({
    "",
    "packets change their queue or their pauses as they cross it",
    "its pauses protect other priorities than those of its peers",
    "flows that cross it are slowed at other depths than the rest, and a job waits for its slowest",
    "classes share its links in other proportions than elsewhere",
    "it pauses or drops at other depths than its peers",
    "it holds more or less of a burst than its peers, and pauses or drops at other times",
    "it ends a pause storm at another time than its peers, or not at all",
});

// "15 like switches, such as leaf0, have"
std::string peers_have(const Deviation& deviation) {
  const Held& usual = deviation.usual;
  const std::string example = usual.device->name + (usual.port.empty() ? "" : ':' + usual.port);
  if (deviation.peers == 1) return example + " has";
  return fmt::format("{} like {}, such as {}, have", deviation.peers,
                     usual.port.empty() ? "switches" : "ports", example);
}

// The name of a row of its own switch that holds what its peers' profile does.
std::optional<std::string> find_sound_profile(const Deviation& deviation) {
  const auto& tables = deviation.own.device->config.whole().tables;
  const auto rows = tables.find(deviation.slot->target);
  if (deviation.usual.profile == nullptr || rows == tables.end()) return std::nullopt;
  const auto wanted = content_of(*deviation.usual.profile);
  std::optional<std::string> found;
  for (const auto& [name, row] : rows->second) {
    if ((!found || name == deviation.usual.profile_name) && content_of(row) == wanted) found = name;
  }
  return found;
}

// Or else it is the port's own row that is at fault.
bool is_in_profile(const Deviation& deviation) {
  const Held& own = deviation.own;
  const Held& usual = deviation.usual;
  if (own.profile_name.empty() || usual.profile_name.empty()) return false;
  return own.profile_name == usual.profile_name ||
         (own.profile != nullptr && usual.profile != nullptr && !find_sound_profile(deviation));
}

Cause cause_of(const Deviations& alike) {
  const Deviation& first = *alike.front();
  const Slot& slot = *first.slot;
  Cause cause{
      first.device,
      {},
      slot.link_field == nullptr ? "" : slot.link_field->name,
      {},
      {.rule = Rule::outlier,
       .severity = Severity::warning,
       .where = first.own.device->config.start(),
       .problem = "",
       .arithmetic = "",
       .fix = "",
       .switches = {first.own.device->name},
       .consequence = std::string(slot.link_field == nullptr
                                      ? kEffects[static_cast<size_t>(slot.aspect)]
                                      : "its link is down, slower, or drops large frames")}};
  std::set<std::string> ports;
  for (const Deviation* each : alike) {
    cause.aspects.insert(each->slot->aspect);
    if (each->own.field != nullptr) cause.places.push_back(each->own.field->where);
    if (!each->own.port.empty()) ports.insert(each->own.port);
  }
  cause.finding.ports.assign(ports.begin(), ports.end());
  std::ranges::sort(cause.finding.ports, natural_less);
  return cause;
}

struct MapWords {
  std::string_view table;
  std::string_view from;
  std::string_view to;
};

const MapWords* words_of_map(const std::string& table) {
  static constexpr auto kMaps =
      std::to_array<MapWords>({{"DSCP_TO_TC_MAP", "DSCP", "traffic class"},
                               {"TC_TO_QUEUE_MAP", "traffic class", "queue"},
                               {"TC_TO_PRIORITY_GROUP_MAP", "traffic class", "group"},
                               {"MAP_PFC_PRIORITY_TO_QUEUE", "priority", "queue"},
                               {"PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", "priority", "group"}});
  const auto* found = std::ranges::find(kMaps, table, &MapWords::table);
  return found == kMaps.end() ? nullptr : found;
}

// "DSCP 26 in traffic class 3"
std::string with_value(const std::string& table, const std::string& field, const std::string& value,
                       std::string_view link) {
  const MapWords* map = words_of_map(table);
  return map == nullptr ? fmt::format("{}{}{}", field, link, value)
                        : fmt::format("{} {}{}{} {}", map->from, field, link, map->to, value);
}

std::string how_to_set(const std::string& table, const std::string& field,
                       const std::string& value) {
  return (words_of_map(table) == nullptr ? "set " : "map ") +
         with_value(table, field, value, " to ");
}

Cause cause_in_profile(const Deviations& alike) {
  constexpr size_t kMostFieldsNamed = 8;
  const Deviation& first = *alike.front();
  Cause cause = cause_of(alike);
  Finding& finding = cause.finding;
  const std::string& table = first.slot->target;
  const std::string row = table + '|' + first.own.profile_name;
  finding.key = row;
  if (first.own.profile == nullptr || first.usual.profile == nullptr) {
    const bool is_missing = first.own.profile == nullptr;
    if (!cause.places.empty()) finding.where = cause.places.front();
    if (!is_missing) finding.where = first.own.profile->where;
    finding.problem =
        fmt::format("{} is {}", in_quotes(row), is_missing ? "missing" : "not on its peers");
    cause.evidence = fmt::format("{} {}", peers_have(first), is_missing ? "it" : "none");
    finding.fix =
        is_missing ? fmt::format("add {}, as {} has it", in_quotes(row), first.usual.device->name)
                   : fmt::format("remove {}, or add it to the others", in_quotes(row));
    return cause;
  }
  auto own = content_of(*first.own.profile);
  auto usual = content_of(*first.usual.profile);
  std::set<std::string> fields;
  for (const auto* content : {&own, &usual}) {
    for (const auto& [field, value] : *content) fields.insert(field);
  }
  std::erase_if(fields, [&](const std::string& field) { return own[field] == usual[field]; });
  std::vector<std::string> in_order(fields.begin(), fields.end());
  std::ranges::sort(in_order, natural_less);
  std::vector<std::string> here;
  std::vector<std::string> there;
  std::vector<std::string> steps;
  finding.where = first.own.profile->where;
  for (const std::string& field : in_order) {
    here.push_back(own[field].empty() ? "none" : own[field]);
    there.push_back(usual[field].empty()
                        ? "no " + field
                        : with_value(table, field, usual[field],
                                     words_of_map(table) == nullptr ? " " : " in "));
    steps.push_back(usual[field].empty() ? "remove " + field
                                         : how_to_set(table, field, usual[field]));
    const auto node = std::ranges::find(first.own.profile->children, field, &Node::key);
    if (node == first.own.profile->children.end()) continue;
    cause.places.push_back(node->where);
    if (finding.key != row) continue;
    finding.where = node->where;
    finding.key = fmt::format("{}.{}", row, field);
  }
  finding.problem = in_quotes(row) + " differs from that of its peers";
  cause.evidence = fmt::format("{} {}, where this has {}", peers_have(first),
                               some_of(there, kMostFieldsNamed), some_of(here, kMostFieldsNamed));
  finding.fix = fmt::format("in {}, {}", in_quotes(row), some_of(steps, kMostFieldsNamed));
  return cause;
}

std::string text_held(const Deviation& deviation, const Held& held) {
  if (deviation.slot->link_field != nullptr)
    return value_of(*held.device, held.port, *deviation.slot->link_field);
  return held.field == nullptr ? "" : comparable_text(*held.field);
}

std::string wanted_text(const Deviation& deviation) {
  return find_sound_profile(deviation).value_or(text_held(deviation, deviation.usual));
}

// As the file has it, where one row may be of several queues.
std::string row_of(const Deviation& deviation, const std::string& port) {
  const Held& own = deviation.own;
  if (own.field == nullptr || port != own.port) return deviation.slot->row_key(port);
  const std::string key = own.device->config.key_at(own.field->where);
  return key.substr(0, key.rfind('.'));
}

// A port that has lost whole rows is mended by copying them.
void describe_missing_rows(const Deviations& of_one, const std::set<std::string>& tables,
                           Cause& cause) {
  const Deviation& first = *of_one.front();
  const std::string rows = some_of({tables.begin(), tables.end()}, tables.size());
  std::vector<std::string> values;
  for (const Deviation* each : of_one) {
    if (each->slot->field == "pfc_enable" || each->slot->table == "BUFFER_PG")
      values.push_back(each->slot->field + ' ' + wanted_text(*each));
  }
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (tables.contains("PORT_QOS_MAP")) cause.finding.severity = Severity::error;
  cause.finding.key = first.slot->row_key(first.own.port);
  cause.finding.problem = "a port lacks its peers' rows of " + rows;
  cause.evidence = fmt::format("{} rows of {} that it lacks", peers_have(first), rows);
  cause.finding.fix =
      fmt::format("add the port's rows of {}, as {}:{} has them{}", rows, first.usual.device->name,
                  first.usual.port, values.empty() ? "" : ", with " + some_of(values));
}

// `of_one` are those of the first port, which stands for the rest.
Cause cause_in_port_rows(const Deviations& alike, const Deviations& of_one) {
  constexpr size_t kMostFieldsSet = 2;
  const Deviation& first = *of_one.front();
  Cause cause = cause_of(alike);
  Finding& finding = cause.finding;
  const sonic::ConfigDb& config = first.own.device->config;
  const std::string port = finding.ports.size() > 1 ? "<port>" : first.own.port;
  std::vector<std::string> here;
  std::vector<std::string> there;
  std::map<std::string, std::set<std::string>> steps;  // by row
  std::set<std::string> tables;
  for (const Deviation* each : of_one) {
    const std::string& field = each->slot->field;
    const std::string own = text_held(*each, each->own);
    const std::string wanted = wanted_text(*each);
    here.push_back(own.empty() ? "none" : own);
    there.push_back(wanted.empty() ? "no " + field : field + ' ' + text_held(*each, each->usual));
    steps[row_of(*each, port)].insert(wanted.empty() ? "remove " + field
                                                     : fmt::format("set {} to {}", field, wanted));
    tables.insert(each->slot->table);
  }
  for (std::vector<std::string>* values : {&here, &there})
    values->erase(std::unique(values->begin(), values->end()), values->end());
  if (const Node* speed = config.peek("PORT", {first.own.port}, "speed"))
    finding.where = speed->where;
  if (cause.places.empty() && of_one.size() > kMostFieldsSet) {
    describe_missing_rows(of_one, tables, cause);
    return cause;
  }
  finding.key = first.slot->row_key(first.own.port) + '.' + first.slot->field;
  if (!cause.places.empty()) {
    finding.where = cause.places.front();
    finding.key = config.key_at(finding.where);
  }
  finding.problem = fmt::format("{} differs from its peers in {}",
                                first.own.port.empty() ? "the switch" : "a port",
                                there.size() == 1 ? first.slot->table + "'s " + first.slot->field
                                                  : some_of({tables.begin(), tables.end()}));
  cause.evidence =
      fmt::format("{} {}, where this has {}", peers_have(first), some_of(there), some_of(here));
  std::vector<std::string> by_row;
  by_row.reserve(steps.size());
  for (const auto& [row, own] : steps)
    by_row.push_back(fmt::format("in {}, {}", row, fmt::join(own, ", ")));
  finding.fix = fmt::to_string(fmt::join(by_row, "; ")) +
                (finding.ports.size() > 1 ? ", for each of these ports" : "");
  return cause;
}

Cause with_other_side(Cause cause, const Deviation& deviation) {
  if (deviation.is_tie)
    cause.finding.fix +=
        fmt::format("; or if this is right, change {}, since neither has a majority",
                    deviation.usual.device->name);
  return cause;
}

// What has gone from the same ports is one cause, and so is what bears on one thing there.
void add_causes_in_port_rows(const Deviations& all, Causes& out) {
  std::map<std::tuple<const Slot*, std::string, std::string>, Deviations> by_change;
  for (const Deviation* each : all)
    by_change[{each->slot, text_held(*each, each->own), wanted_text(*each)}].push_back(each);
  std::map<std::tuple<std::vector<std::string>, int, std::string_view>,
           std::pair<Deviations, Deviations>>
      by_ports;
  for (const auto& [change, alike] : by_change) {
    const Deviation& first = *alike.front();
    std::vector<std::string> ports(alike.size());
    std::ranges::transform(alike, ports.begin(),
                           [](const Deviation* each) { return each->own.port; });
    const Aspect aspect = first.slot->aspect;
    const bool is_of_pfc = aspect == Aspect::pfc || first.slot->field == "pfcwd_sw_enable";
    const bool is_gone = aspect != Aspect::link && first.own.field == nullptr;
    auto& [every, of_one] =
        by_ports[{ports, static_cast<int>(is_gone || is_of_pfc ? Aspect::pfc : aspect),
                  aspect == Aspect::link ? first.slot->field : std::string_view()}];
    every.insert(every.end(), alike.begin(), alike.end());
    of_one.push_back(&first);
  }
  for (const auto& [ports, group] : by_ports)
    out.add(with_other_side(cause_in_port_rows(group.first, group.second), *group.first.front()));
}

}  // namespace

void find_outliers(const Fabric& fabric, std::span<const size_t> faults, Causes& out) {
  const Peers peers(fabric);
  const std::vector<Deviation> deviations = peers.find_deviations(faults);
  std::map<std::tuple<size_t, std::string, std::string>, Deviations> in_profiles;
  std::map<size_t, Deviations> in_port_rows;
  for (const Deviation& each : deviations) {
    // The ports' rows tell of a table that is gone.
    if (each.own.port.empty() && !each.slot->field.empty() &&
        !each.own.device->config.has(each.slot->table))
      continue;
    (is_in_profile(each) ? in_profiles[{each.device, each.slot->target, each.own.profile_name}]
                         : in_port_rows[each.device])
        .push_back(&each);
  }
  for (const auto& [row, alike] : in_profiles)
    out.add(with_other_side(cause_in_profile(alike), *alike.front()));
  for (const auto& [device, all] : in_port_rows) add_causes_in_port_rows(all, out);
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    for (Cause& cause : out.of(device)) cause.finding.arithmetic = cause.evidence;
  }
}

}  // namespace weir::formats::fabric
