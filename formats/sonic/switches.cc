#include "weir/formats/sonic/switches.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <optional>

#include "weir/formats/switch/port_list.h"

namespace weir::formats::sonic {
namespace {

using Fragments = std::vector<Fragment>;

std::optional<std::string> find_other_metadata(const Fragment& a, const Fragment& b,
                                               std::initializer_list<const char*> fields) {
  for (const char* field : fields) {
    const std::string_view of_a = a.metadata(field);
    const std::string_view of_b = b.metadata(field);
    if (!of_a.empty() && !of_b.empty() && !boost::iequals(of_a, of_b))
      return fmt::format("its {} is {}, and not {}", field, in_quotes(of_b), in_quotes(of_a));
  }
  return std::nullopt;
}

// As "TABLE|key".
std::optional<std::string> find_common_row(const Fragment& a, const Fragment& b,
                                           const Words& tables) {
  for (const std::string_view name : tables) {
    if (!a.has(name) || !b.has(name)) continue;
    for (const auto& [key, row] : b.tables.at(std::string(name))) {
      if (a.tables.at(std::string(name)).contains(key) && !boost::iequals(key, "global"))
        return fmt::format("{}|{}", name, key);
    }
  }
  return std::nullopt;
}

// What shows that `b` is of another switch. Names may be absent, or both the default, so the tables
// count too: a file that overrides another restates some of its rows, and not its foundations.
std::optional<std::string> find_other_switch(const Fragment& a, const Fragment& b) {
  if (!a.asic.empty() && !b.asic.empty() && a.asic != b.asic)
    return "each ASIC has buffers and profiles of its own";
  if (auto why = find_other_metadata(a, b, {"hostname", "asic_name", "mac", "hwsku", "platform"}))
    return why;
  if (!a.lookup.empty() && !b.lookup.empty()) return "a switch has one lookup table";
  const auto in_both = [&](std::string_view table) { return a.has(table) && b.has(table); };
  for (const std::string_view table : profile_tables()) {
    if (in_both("PORT") && in_both(table)) return fmt::format("both have PORT and {}", table);
  }
  for (const auto& [of_ports, foundation] :
       {std::pair("PORT_QOS_MAP", "DSCP_TO_TC_MAP"), std::pair("BUFFER_PG", "BUFFER_POOL")}) {
    if (in_both(of_ports) && in_both(foundation))
      return fmt::format("both have {} and {}", of_ports, foundation);
  }
  if (a.has_own_name() && b.has_own_name()) return std::nullopt;
  const std::optional<std::string> of_port = find_common_row(a, b, port_tables());
  if (!of_port) return std::nullopt;
  if (const auto profile = find_common_row(a, b, profile_tables()))
    return fmt::format("both have {} and {}", in_quotes(*of_port), in_quotes(*profile));
  if (std::ranges::equal(a.tables, b.tables, [](const auto& one, const auto& other) {
        return one.first == other.first;
      }))
    return fmt::format("both have the same tables, and {}", in_quotes(*of_port));
  return std::nullopt;
}

bool belongs_to(const Fragment& fragment, const Fragments& group) {
  return std::ranges::none_of(group, [&](const Fragment& member) {
    return find_other_switch(member, fragment).has_value();
  });
}

// That of its own name, or else the latest.
Fragments* find_group(const Fragment& fragment, std::vector<Fragments>& groups) {
  const std::string_view hostname = fragment.metadata("hostname");
  const auto is_namesake = [&](const Fragment& member) {
    return !hostname.empty() && member.metadata("hostname") == hostname;
  };
  for (Fragments& group : groups) {
    if ((&group == &groups.back() || std::ranges::any_of(group, is_namesake)) &&
        belongs_to(fragment, group))
      return &group;
  }
  return nullptr;
}

// A single lookup table serves every switch of the model that it was given with.
void share_lookup_table(std::vector<Fragments>& groups) {
  const auto is_lookup = [](const Fragment& fragment) { return !fragment.lookup.empty(); };
  const auto has_lookup = [&](const Fragments& group) {
    return std::ranges::any_of(group, is_lookup);
  };
  if (std::ranges::count_if(groups, has_lookup) != 1) return;
  const Fragments& owner = *std::ranges::find_if(groups, has_lookup);
  for (Fragments& group : groups) {
    bool is_same_model = &group != &owner;
    for (const Fragment& own : group) {
      for (const Fragment& theirs : owner)
        is_same_model = is_same_model && !find_other_metadata(own, theirs, {"hwsku", "platform"});
    }
    if (is_same_model) group.push_back(*std::ranges::find_if(owner, is_lookup));
  }
}

void keep_listed_asics(Fragments& fragments, Flags& flags) {
  if (std::ranges::all_of(fragments, &std::string::empty, &Fragment::asic)) return;
  const std::vector<ListedPort> listed = read_port_list(flags);
  const auto is_left_out = [&](const Fragment& fragment) {
    if (fragment.asic.empty()) return false;
    const std::vector<std::string> ports = ConfigDb(std::vector{fragment}).ports();
    return std::ranges::find_first_of(ports, listed, {}, {}, &ListedPort::name) == ports.end();
  };
  const auto is_kept_asic = [&](const Fragment& fragment) {
    return !fragment.asic.empty() && !is_left_out(fragment);
  };
  if (!listed.empty() && std::ranges::any_of(fragments, is_kept_asic))
    std::erase_if(fragments, is_left_out);
}

}  // namespace

std::vector<Fragments> group_by_switch(Fragments fragments, Flags& flags) {
  keep_listed_asics(fragments, flags);
  std::vector<Fragments> groups;
  for (Fragment& fragment : fragments) {
    Fragments* group = find_group(fragment, groups);
    (group != nullptr ? *group : groups.emplace_back()).push_back(std::move(fragment));
  }
  share_lookup_table(groups);
  return groups;
}

ConfigDb only_switch(Fragments fragments, Flags& flags) {
  keep_listed_asics(fragments, flags);
  for (auto later = fragments.begin(); later != fragments.end(); ++later) {
    for (auto earlier = fragments.begin(); earlier != later; ++earlier) {
      const std::optional<std::string> why = find_other_switch(*earlier, *later);
      if (!why) continue;
      if (!later->asic.empty() && earlier->start.source == later->start.source)
        later->start.fail(fmt::format(
            "{} and {} are two switches, since {}; give --ports with the ports of one of them",
            earlier->asic, later->asic, *why));
      later->start.fail(
          fmt::format("this is of another switch than {}, since {}; give one switch at a time. To "
                      "import a fabric, give each its hostname and its DEVICE_NEIGHBOR; to export "
                      "one, name a folder with -o",
                      earlier->name(), *why));
    }
  }
  return ConfigDb(std::move(fragments));
}

}  // namespace weir::formats::sonic
