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
  cards_ = find_cards(whole_.json, start());
  for (const std::string_view name : port_tables()) index_ports(std::string(name));
}

void ConfigDb::add(Fragment fragment) {
  for (auto& [name, rows] : fragment.tables) {
    whole_.tables[name].merge(rows);
    for (const auto& [key, later] : rows) override_row(name, key, later);
  }
  whole_.json.update(fragment.json, true);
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
  std::map<Cell, std::vector<std::string>>& keys = keys_[table_name];
  for (const auto& [key, node] : table(table_name)) {
    for (const Cell& cell : cells_of_key(key, cards_.own, node.where)) {
      keys[cell].push_back(key);
      if (keys[cell].size() > kMostOverlaps)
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
  const std::vector<Field> rows = port_rows(table_name, cell);
  return rows.empty() ? std::nullopt : std::optional(rows.front());
}

std::optional<Field> ConfigDb::port_field(const std::string& table_name, const Cell& cell,
                                          std::string_view name) {
  std::optional<Field> taken;
  for (const Field& each : port_rows(table_name, cell)) {
    const std::optional<Field> field = each.optional(name);
    if (field && taken && referred_name(field->text()) != referred_name(taken->text()))
      clashes_.emplace(fmt::format("{}'s {}", table_name, name), std::pair(*taken, *field));
    if (!taken) taken = field;
  }
  return taken;
}

std::vector<Field> ConfigDb::port_rows(const std::string& table_name, const Cell& cell) {
  std::vector<Field> rows;
  const auto found = keys_.at(table_name).find(cell);
  if (found == keys_.at(table_name).end()) return rows;
  for (const std::string& key : found->second)
    rows.emplace_back(table(table_name).at(key), fmt::format("{}|{}", table_name, key));
  return rows;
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
