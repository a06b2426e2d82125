#include "weir/formats/sonic/accounts.h"

#include <algorithm>
#include <array>
#include <map>

namespace weir::formats::sonic {
namespace {

struct UnmodelledTable {
  std::string_view name;
  std::string_view effect;
};

constexpr auto kUnmodelledTables = std::to_array<UnmodelledTable>({
    {"DOT1P_TO_TC_MAP", "gives packets a class by their VLAN priority"},
    {"MPLS_TC_TO_TC_MAP", "gives packets a class by their MPLS label"},
    {"TC_TO_DSCP_MAP", "rewrites DSCPs"},
    {"TC_TO_DOT1P_MAP", "rewrites VLAN priorities"},
    {"TUNNEL", "may give tunnelled packets another class"},
    {"ACL_RULE", "may drop packets, police them or change their class"},
    {"POLICER", "drops packets above a rate, or colours them for WRED"},
    {"PORT_STORM_CONTROL", "drops flooded packets above a rate"},
    {"SWITCH_TRIMMING", "trims packets in place of dropping them"},
    {"BUFFER_PORT_INGRESS_PROFILE_LIST", "limits what a whole port may hold at its ingress"},
    {"BUFFER_PORT_EGRESS_PROFILE_LIST", "limits what a whole port may hold at its egress"},
    {"LOSSLESS_TRAFFIC_PATTERN", "goes into the headroom that the switch works out"},
});

bool is_used(const Node& row) { return std::ranges::any_of(row.children, &Node::is_read); }

void account_for_table(ConfigDb& config, const std::string& name, Ledger& ledger, Draft& notes) {
  std::vector<std::string> unused;
  Location first;
  for (const auto& [key, row] : config.table(name)) {
    const bool is_of_other_card = !card_of_key(key).empty() &&
                                  std::ranges::count(port_tables(), name) != 0 &&
                                  cells_of_key(key, config.cards().own, row.where).empty();
    if (row.children.empty() || is_of_other_card) continue;
    if (is_used(row)) {
      ledger.keep(row, name);
      continue;
    }
    if (unused.empty()) first = row.where;
    unused.push_back(in_quotes(key));
  }
  if (unused.empty()) return;
  const bool is_profile = std::ranges::count(profile_tables(), name) != 0;
  notes.ignored(fmt::format("{}: {} of {}, which no class takes its settings from", first.text(),
                            some_of(unused, is_profile ? 12 : 3), name));
}

void account_for_lookup_table(ConfigDb& config, Ledger& ledger, Draft& notes) {
  size_t unused = 0;
  for (const auto& [link, row] : config.lookup()) {
    if (is_used(row)) ledger.keep(row, "the lookup table");
    unused += is_used(row) ? 0 : 1;
  }
  if (unused != 0)
    notes.ignored(fmt::format("{} of the lookup table's {} rows, which no port needs", unused,
                              config.lookup().size()));
}

}  // namespace

void note_unmodelled_tables(const ConfigDb& config, Draft& notes) {
  for (const auto& [name, effect] : kUnmodelledTables) {
    const auto found = config.whole().other_tables.find(std::string(name));
    if (found != config.whole().other_tables.end())
      notes.ignored(fmt::format("{}: {}, which {}", found->second.text(), name, effect));
  }
}

void note_overrides(const ConfigDb& config, Draft& notes) {
  constexpr size_t kMostNamed = 64;
  // By the later file, and the table.
  std::map<std::pair<std::string, std::string>, std::pair<Location, std::vector<std::string>>> lost;
  for (const auto& [table, key, earlier, later] : config.overrides()) {
    auto& [first, fields] = lost[{*later.source, table}];
    if (fields.empty()) first = later;
    fields.push_back(fmt::format("{} of {} at {}", in_quotes(key + '.' + earlier.key),
                                 in_quotes(earlier.text), earlier.where.text()));
  }
  for (const auto& [place, own] : lost) {
    notes.ignored(fmt::format("{}: what this file replaces in {}: {}", own.first.text(),
                              place.second, some_of(own.second, kMostNamed)));
  }
}

void account_for(ConfigDb& config, bool is_in_topology, Ledger& ledger, Draft& notes) {
  std::vector<std::string> others;
  for (const auto& [name, rows] : config.whole().tables) {
    if (is_about_devices(name)) {
      if (!is_in_topology) others.push_back(name);
    } else if (name == "BUFFER_POOL") {
      if (!is_in_topology)
        notes.ignored(
            "BUFFER_POOL, the pools and reserves: a scenario's topology.buffer sizes those");
    } else {
      account_for_table(config, name, ledger, notes);
    }
  }
  account_for_lookup_table(config, ledger, notes);
  if (config.has("BUFFER_PG"))
    notes.ignored("the lossy groups of BUFFER_PG: a lossy class is limited at its egress alone");
  for (const auto& [key, where] : config.whole().repeats)
    notes.ignored(
        fmt::format("{}: an earlier {}, which this one replaces", where.text(), in_quotes(key)));
  note_overrides(config, notes);
  note_unmodelled_tables(config, notes);
  for (const auto& [name, where] : config.whole().other_tables) {
    if (std::ranges::count(kUnmodelledTables, name, &UnmodelledTable::name) != 0) continue;
    const std::string quoted = in_quotes(name);
    others.push_back(quoted.substr(1, quoted.size() - 2));
  }
  if (!others.empty()) notes.ignored(fmt::format("the tables {}", fmt::join(others, ", ")));
}

}  // namespace weir::formats::sonic
