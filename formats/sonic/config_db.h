// One switch's tables that concern congestion, and its pg_profile_lookup.ini.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "weir/formats/sonic/card.h"
#include "weir/formats/sonic/fragment.h"
#include "weir/formats/sonic/keys.h"

namespace weir::formats::sonic {

// Nothing if there is no such row or field.
std::optional<Field> field_of(const std::optional<Field>& row, std::string_view name);
// 0 if there is no such row or field.
Bytes bytes_in(const std::optional<Field>& row, std::string_view name);

// A field that a later file gives another value.
struct Override {
  std::string table;
  std::string key;
  Node earlier;
  Location later;
};

class ConfigDb {
 public:
  // Of one switch: see switches.h. Later ones' fields replace earlier ones', as with `config load`.
  // Throws InputError.
  explicit ConfigDb(std::vector<Fragment> fragments);
  // It points into its own tables.
  ConfigDb(ConfigDb&&) = default;
  ConfigDb& operator=(ConfigDb&&) = default;

  bool has(const std::string& table) const { return whole_.tables.contains(table); }
  Table& table(const std::string& name);
  std::optional<Field> row(const std::string& table, const std::string& key);
  // In a table whose keys name ports. Keys may overlap, as "Ethernet0|3" and "Ethernet0|3-4" do:
  // this is the first row,
  std::optional<Field> port_row(const std::string& table, const Cell& cell);
  // and this is of the first that has the field. If another differs, that is noted.
  std::optional<Field> port_field(const std::string& table, const Cell& cell,
                                  std::string_view name);
  // The same field, which does not count as read. Null if there is none.
  const Node* peek(const std::string& table, const Cell& cell, std::string_view name) const;
  // "PORT|Ethernet0.mtu", for the row or the field that stands there; or else empty.
  std::string key_at(const Location& where) const;
  // The row of `table` that the field names. One that is not there is noted.
  std::optional<Field> follow(const std::optional<Field>& reference, const std::string& table);

  // Those that any table names, in their natural order.
  std::vector<std::string> ports() const;
  // SONiC leaves down a port that has no admin_status, but a fragment may leave that out of all.
  bool is_shut_down(const std::string& port) const;
  bool has_port(const std::string& name) const { return ports_.contains(name); }
  const Cards& cards() const { return cards_; }
  LookupTable& lookup() { return whole_.lookup; }
  const Location& start() const { return whole_.start; }
  // All the fragments as one.
  const Fragment& whole() const { return whole_; }
  // "TABLE|name", and where it is first referred to.
  const std::map<std::string, Location>& dangling() const { return dangling_; }
  // For each field that overlapping rows disagree on: one value that was taken, and its rival.
  const std::map<std::string, std::pair<Field, Field>>& clashes() const { return clashes_; }
  const std::vector<Override>& overrides() const { return overrides_; }

 private:
  using PortRows = std::vector<Table::value_type*>;
  struct CellHash {
    size_t operator()(const Cell& cell) const {
      return std::hash<std::string>()(cell.port) + static_cast<size_t>(cell.index);
    }
  };
  using RowsOfCells = std::unordered_map<Cell, PortRows, CellHash>;

  void add(Fragment fragment);
  void override_row(const std::string& table_name, const std::string& key, const Node& later);
  void index_ports(const std::string& table_name);
  const PortRows& port_rows(const std::string& table_name, const Cell& cell) const;

  Fragment whole_;
  Table no_rows_;
  Cards cards_;
  bool has_port_states_ = false;
  std::unordered_map<std::string, RowsOfCells> rows_of_cells_;  // by table
  std::set<std::string> ports_;
  std::map<std::string, Location> dangling_;
  std::map<std::string, std::pair<Field, Field>> clashes_;
  std::vector<Override> overrides_;
};

}  // namespace weir::formats::sonic
