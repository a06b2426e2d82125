#include "weir/formats/sonic/fragment.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "weir/formats/convert/cable.h"
#include "weir/formats/convert/rows.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {
namespace {

constexpr size_t kMostTables = 1000;
constexpr size_t kMostFields = 2 * kMostPorts;  // in a row
constexpr size_t kMostLookupRows = 1000;

// Redis has a row under "TABLE|key".
std::string_view table_in(std::string_view key) { return key.substr(0, key.find('|')); }

bool is_wanted(std::string_view table) {
  static const Words others{"CABLE_LENGTH", "DEFAULT_LOSSLESS_BUFFER_PARAMETER"};
  return is_about_devices(table) || std::ranges::count(port_tables(), table) +
                                            std::ranges::count(profile_tables(), table) +
                                            std::ranges::count(others, table) !=
                                        0;
}

// `config save` puts the databases of a switch with several ASICs under these.
bool is_namespace(std::string_view key) {
  return key == "localhost" || (key.starts_with("asic") && key.size() > 4 &&
                                key.find_first_not_of("0123456789", 4) == std::string_view::npos);
}

bool is_worth_opening(std::span<const std::string_view> path) {
  if (is_namespace(path.front())) path = path.subspan(1);
  return path.empty() || is_wanted(table_in(path.front()));
}

const JsonTree& as_object(const JsonTree& tree) {
  if (!tree.is_object())
    tree.where.fail(
        "SONiC has an object here; write it like {\"TABLE\": {\"key\": {\"field\": \"value\"}}}");
  return tree;
}

// redis-dump and sonic-db-dump put a row's fields under "value", beside its type and lifetime.
const JsonTree& fields_of(const JsonTree& row) {
  const auto value = std::ranges::find(as_object(row).members, "value", &JsonTree::key);
  return value != row.members.end() && value->is_object() ? *value : row;
}

std::pair<const std::string*, uint32_t> place_of(const Location& where) {
  return {where.source.get(), where.offset};
}

void add_row(const std::string& table, const std::string& key, const JsonTree& row, Fragment& out) {
  const std::list<JsonTree>& fields = fields_of(row).members;
  if (fields.size() > kMostFields) row.where.fail("this row has over 8,192 fields; remove some");
  if (out.tables[table].contains(key)) out.repeats[table + '|' + key] = row.where;
  Node& node = out.tables[table][key] = {.kind = Node::Kind::mapping, .where = row.where};
  std::map<std::string, Node*> children;
  for (const JsonTree& field : fields) {
    if (field.is_object()) field.where.fail("a field holds text or a list; remove this object");
    Node*& child = children[field.key];
    if (child != nullptr) out.repeats[fmt::format("{}|{}.{}", table, key, field.key)] = field.where;
    if (child == nullptr) child = &node.children.emplace_back();
    *child = {.kind = Node::Kind::scalar,
              .where = field.where,
              .key = field.key,
              .text = text_of(field.value)};
    if (!field.value.is_string()) out.bare_values[place_of(field.where)] = field.value;
  }
}

// As in SONiC's own reader, the last of two equal keys replaces the first.
void add_member(const JsonTree& member, std::set<std::string>& whole_tables, Fragment& out) {
  const std::string table(table_in(member.key));
  if (!is_wanted(table)) {
    out.other_tables.emplace(table, member.where);
    if (out.other_tables.size() > kMostTables)
      member.where.fail("there are over 1,000 tables; check that it is the right file");
    return;
  }
  if (table != member.key) return add_row(table, member.key.substr(table.size() + 1), member, out);
  const bool is_repeat = !whole_tables.insert(table).second;
  if (is_repeat) out.repeats[table] = member.where;
  if (is_repeat || !out.tables.contains(table)) out.tables[table].clear();
  for (const JsonTree& row : as_object(member).members) add_row(table, row.key, row, out);
}

Fragment read_database(const JsonTree& database) {
  Fragment fragment{database.where, database.key};
  std::set<std::string> whole_tables;
  for (const JsonTree& member : as_object(database).members) {
    if (!database.key.empty() || !is_namespace(member.key))
      add_member(member, whole_tables, fragment);
  }
  return fragment;
}

Fragment read_lookup_table(const SourceFile& file) {
  Fragment fragment{start_of(file)};
  Rows rows(file);
  while (const std::optional<Row> row = rows.next()) {
    if (fragment.lookup.size() == kMostLookupRows)
      row->where().fail("the limit is 1,000 rows; remove some");
    const Words columns{"size", "xon", "xoff", "dynamic_th", "xon_offset"};
    if (row->size() > columns.size() + 2)
      row->where().fail(
          "a row has speed, cable, size, xon, xoff, threshold and xon_offset; remove the rest");
    const auto [entry, is_new] =
        fragment.lookup.insert_or_assign({1_Mbps * row->at(0, "the speed").integer(1, 1'600'000),
                                          read_cable(row->at(1, "the cable"))},
                                         Node{.where = row->where()});
    if (!is_new) fragment.repeats[fmt::format("{} {}", row->word(0), row->word(1))] = row->where();
    for (size_t i = 0; i < std::max(row->size() - 2, columns.size() - 1); ++i) {
      entry->second.child(columns[i])
          .replace_with({.kind = Node::Kind::scalar,
                         .where = row->where(),
                         .text = row->at(i + 2, std::string(columns[i])).text()});
    }
  }
  return fragment;
}

}  // namespace

const Words& port_tables() {
  static const Words tables{"PORT", "PORT_QOS_MAP", "QUEUE", "BUFFER_PG", "BUFFER_QUEUE", "PFC_WD"};
  return tables;
}

const Words& profile_tables() {
  static const Words tables{"DSCP_TO_TC_MAP",
                            "TC_TO_QUEUE_MAP",
                            "TC_TO_PRIORITY_GROUP_MAP",
                            "MAP_PFC_PRIORITY_TO_QUEUE",
                            "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP",
                            "WRED_PROFILE",
                            "SCHEDULER",
                            "BUFFER_POOL",
                            "BUFFER_PROFILE"};
  return tables;
}

std::string text_of(const Json& value) {
  if (!value.is_array())
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
  std::string text;
  for (const Json& item : value) text += (text.empty() ? "" : ",") + text_of(item);
  return text;
}

bool is_about_devices(std::string_view table) {
  return table == "DEVICE_METADATA" || table == "DEVICE_NEIGHBOR" ||
         table == "DEVICE_NEIGHBOR_METADATA";
}

void refuse_as_bare(const Location& where) {
  where.fail(
      "there is no table of ports, queues or buffers here; give config_db.json, or its QoS part");
}

std::string Fragment::name() const {
  return asic.empty() ? *start.source : fmt::format("{} ({})", *start.source, asic);
}

bool Fragment::has(std::string_view table) const {
  const auto found = tables.find(table);
  return found != tables.end() && !found->second.empty();
}

bool Fragment::is_bare() const {
  return lookup.empty() && std::ranges::all_of(tables, [](const auto& table) {
           return is_about_devices(table.first);
         });
}

std::string_view Fragment::metadata(std::string_view field) const {
  const auto table = tables.find("DEVICE_METADATA");
  if (table == tables.end() || !table->second.contains("localhost")) return {};
  const std::list<Node>& fields = table->second.at("localhost").children;
  const auto found = std::ranges::find(fields, field, &Node::key);
  return found == fields.end() ? std::string_view() : found->text;
}

bool Fragment::has_own_name() const {
  const std::string_view hostname = metadata("hostname");
  return !hostname.empty() && !boost::iequals(hostname, "sonic") &&
         !boost::iequals(hostname, "localhost");
}

Json Fragment::json() const {
  Json all = Json::object();
  for (const auto& [name, table] : tables) {
    Json& rows = all[name] = Json::object();
    for (const auto& [key, row] : table) {
      Json& fields = rows[key] = Json::object();
      for (const Node& field : row.children) {
        const auto bare = bare_values.find(place_of(field.where));
        fields[field.key] = bare == bare_values.end() ? Json(field.text) : bare->second;
      }
    }
  }
  return all;
}

bool is_config_db(const SourceFile& file) {
  // Weir's own keys are in lower case, and its files may be JSON too.
  const size_t brace = file.text.find_first_not_of(" \t\n");
  if (brace == std::string::npos || file.text[brace] != '{') return false;
  const size_t quote = file.text.find_first_not_of(" \t\n", brace + 1);
  const std::string_view rest =
      std::string_view(file.text).substr(std::min(quote, file.text.size()));
  return rest.starts_with('"') &&
         std::ranges::none_of(
             Words{"version", "seed", "topology", "transport", "policy", "workloads", "faults",
                   "expect", "minimise", "classes", "cnp", "flow_control", "watchdog", "controller",
                   "sizes"},
             [&](std::string_view key) { return rest.substr(1).starts_with(key); });
}

bool is_lookup_table(const SourceFile& file) {
  const std::string head = file.text.substr(0, 65'536);
  const SourceFile start{file.path, head};
  const std::optional<Row> first = Rows(start).next();
  return first && first->is_number(0) && first->is_number(1) && first->word(1).ends_with('m');
}

std::vector<Fragment> read_fragments(const SourceFile& file) {
  if (is_lookup_table(file)) return {read_lookup_table(file)};
  const JsonTree root = read_json_tree(file, is_worth_opening);
  std::vector<Fragment> fragments{read_database(root)};
  for (const JsonTree& member : root.members) {
    if (is_namespace(member.key)) fragments.push_back(read_database(member));
  }
  // The host's own database, beside those of its ASICs, has no queues.
  if (std::ranges::all_of(fragments, &Fragment::is_bare)) {
    if (fragments.back().tables.empty()) refuse_as_bare(start_of(file));
    return {std::move(fragments.back())};
  }
  std::erase_if(fragments, [](const Fragment& fragment) { return fragment.is_bare(); });
  return fragments;
}

}  // namespace weir::formats::sonic
