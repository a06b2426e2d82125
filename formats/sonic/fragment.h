// What one file holds of one switch: tables of CONFIG_DB, in any of the forms in which SONiC's
// tools write them, or pg_profile_lookup.ini.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "weir/formats/sonic/json_tree.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats::sonic {

inline constexpr size_t kMostPorts = 4096;

// Rows by key. Each is a mapping of scalars, and a list is text with commas.
using Table = std::map<std::string, Node>;
// By speed and cable.
using LookupTable = std::map<std::pair<Rate, Time>, Node>;

// Those whose keys name ports.
const Words& port_tables();
// Those whose rows other rows refer to.
const Words& profile_tables();

// Of a field, which a file may have as a bare number or as a list.
std::string text_of(const Json& value);
// Whether it says what a switch is and where its cables lead, and nothing of its queues.
bool is_about_devices(std::string_view table);

struct Fragment {
  // Its file, and its ASIC if the file has several.
  std::string name() const;
  bool has(std::string_view table) const;  // with a row
  // It has nothing of ports, queues or buffers.
  bool is_bare() const;
  // A field of DEVICE_METADATA, or else empty.
  std::string_view metadata(std::string_view field) const;
  // Every switch is `sonic` or `localhost` until it is given one.
  bool has_own_name() const;
  // Its tables, as config_db.json has them.
  Json json() const;

  Location start;
  std::string asic{};  // its key in a file of several, such as "asic0"
  std::map<std::string, Table, std::less<>> tables{};
  // The fields that are not text in the file, by where they stand.
  std::map<std::pair<const std::string*, uint32_t>, Json> bare_values{};
  LookupTable lookup{};
  std::map<std::string, Location> other_tables{};
  std::map<std::string, Location> repeats{};  // keys that replaced an earlier one of the file
};

[[noreturn]] void refuse_as_bare(const Location& where);

// Judged by its first word.
bool is_config_db(const SourceFile& file);
bool is_lookup_table(const SourceFile& file);

// One, or one for each ASIC of a switch that has several. Throws InputError.
std::vector<Fragment> read_fragments(const SourceFile& file);

}  // namespace weir::formats::sonic
