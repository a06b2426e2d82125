#include "weir/formats/sonic/config_db.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::sonic {
namespace {

constexpr size_t kMostCells = 16 * kMostPorts;
constexpr size_t kMostOverlaps = 8;  // of keys, for one queue

}  // namespace

std::optional<Field> field_of(const std::optional<Field>& row, std::string_view name) {
  return row ? row->optional(name) : std::nullopt;
}

Bytes bytes_in(const std::optional<Field>& row, std::string_view name) {
  const std::optional<Field> field = field_of(row, name);
  return field ? Bytes(field->integer(0, kLargestBuffer.count())) : 0_B;
}

ConfigDb::ConfigDb(std::vector<Fragment> fragments) : whole_{fragments.front().start} {
  for (Fragment& fragment : fragments) add(std::move(fragment));
  if (whole_.is_bare()) refuse_as_bare(start());
  cards_ = find_cards(whole_);
  for (const std::string_view name : port_tables()) index_ports(std::string(name));
  for (auto& [port, row] : table("PORT")) has_port_states_ |= row.find("admin_status") != nullptr;
}

void ConfigDb::add(Fragment fragment) {
  for (auto& [name, rows] : fragment.tables) {
    whole_.tables[name].merge(rows);
    for (const auto& [key, later] : rows) override_row(name, key, later);
  }
  whole_.bare_values.merge(fragment.bare_values);
  whole_.lookup.merge(fragment.lookup);
  whole_.other_tables.merge(fragment.other_tables);
  whole_.repeats.merge(fragment.repeats);
  if (!fragment.asic.empty()) whole_.asic = fragment.asic;
}

void ConfigDb::override_row(const std::string& table_name, const std::string& key,
                            const Node& later) {
  Node& own = whole_.tables.at(table_name).at(key);
  std::map<std::string, Node*> fields;
  for (Node& field : own.children) fields[field.key] = &field;
  for (const Node& field : later.children) {
    const auto earlier = fields.find(field.key);
    if (earlier == fields.end()) {
      own.children.push_back(field);
      continue;
    }
    if (earlier->second->text != field.text)
      overrides_.push_back({table_name, key, *earlier->second, field.where});
    *earlier->second = field;
  }
}

void ConfigDb::index_ports(const std::string& table_name) {
  RowsOfCells& keys = rows_of_cells_[table_name];
  for (auto& row : table(table_name)) {
    const Node& node = row.second;
    for (const Cell& cell : cells_of_key(row.first, cards_.own, node.where)) {
      PortRows& rows = keys[cell];
      rows.push_back(&row);
      if (rows.size() > kMostOverlaps)
        node.where.fail("over 8 rows name one port or queue; keep one for each");
      if (!boost::iequals(cell.port, "global") && cell.port != "CPU") ports_.insert(cell.port);
    }
    if (ports_.size() > kMostPorts || keys.size() > kMostCells)
      node.where.fail(
          "there are over 4,096 ports, or 16 queues for each; give one switch at a time");
  }
}

Table& ConfigDb::table(const std::string& name) {
  return has(name) ? whole_.tables.at(name) : no_rows_;
}

std::optional<Field> ConfigDb::row(const std::string& table_name, const std::string& key) {
  Table& rows = table(table_name);
  const auto found = rows.find(key);
  return found == rows.end() ? std::nullopt
                             : std::optional(Field(found->second, table_name + '|' + key));
}

std::optional<Field> ConfigDb::port_row(const std::string& table_name, const Cell& cell) {
  const PortRows& rows = port_rows(table_name, cell);
  if (rows.empty()) return std::nullopt;
  return Field(rows.front()->second, table_name + '|' + rows.front()->first);
}

std::optional<Field> ConfigDb::port_field(const std::string& table_name, const Cell& cell,
                                          std::string_view name) {
  std::optional<Field> taken;
  for (Table::value_type* each : port_rows(table_name, cell)) {
    Node* node = each->second.find(name);
    if (node == nullptr) continue;
    Field field(*node, table_name + '|' + each->first + '.' + node->key);
    if (taken && referred_name(field.text()) != referred_name(taken->text()))
      clashes_.emplace(fmt::format("{}'s {}", table_name, name), std::pair(*taken, field));
    if (!taken) taken = std::move(field);
  }
  return taken;
}

const Node* ConfigDb::peek(const std::string& table_name, const Cell& cell,
                           std::string_view name) const {
  for (Table::value_type* each : port_rows(table_name, cell)) {
    if (const Node* node = each->second.find(name)) return node;
  }
  return nullptr;
}

const ConfigDb::PortRows& ConfigDb::port_rows(const std::string& table_name,
                                              const Cell& cell) const {
  static const PortRows none;
  const RowsOfCells& cells = rows_of_cells_.at(table_name);
  const auto found = cells.find(cell);
  return found == cells.end() ? none : found->second;
}

bool ConfigDb::is_shut_down(const std::string& port) const {
  const Node* state = peek("PORT", {port}, "admin_status");
  return state == nullptr ? has_port_states_ : boost::iequals(state->text, "down");
}

std::string ConfigDb::key_at(const Location& where) const {
  for (const auto& [name, rows] : whole_.tables) {
    for (const auto& [key, row] : rows) {
      if (row.where == where) return fmt::format("{}|{}", name, key);
      const auto field = std::ranges::find(row.children, where, &Node::where);
      if (field != row.children.end()) return fmt::format("{}|{}.{}", name, key, field->key);
    }
  }
  return "";
}

std::optional<Field> ConfigDb::follow(const std::optional<Field>& reference,
                                      const std::string& table_name) {
  if (!reference || reference->is_word("NULL") || reference->is_word("")) return std::nullopt;
  const std::string name = referred_name(reference->text());
  std::optional<Field> target = row(table_name, name);
  if (!target) dangling_.emplace(table_name + '|' + name, reference->where());
  return target;
}

std::vector<std::string> ConfigDb::ports() const {
  std::vector<std::string> names(ports_.begin(), ports_.end());
  std::ranges::sort(names, natural_less);
  return names;
}

}  // namespace weir::formats::sonic
