#include "weir/formats/import/containerlab_roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "weir/formats/text/text.h"

namespace weir::formats::containerlab {
namespace {

using Holder = std::optional<Field>;

Holder member_of(const Holder& holder, std::string_view key) {
  return holder && holder->is(Node::Kind::mapping) ? holder->optional(key) : std::nullopt;
}

// The first that has the key.
Holder inherited(std::initializer_list<Holder> holders, std::string_view key) {
  Holder found;
  for (const Holder& holder : holders) {
    const Holder value = member_of(holder, key);
    if (value && !value->text().empty() && !found) found = value;
  }
  return found;
}

std::string text_or_none(const Holder& field) { return field ? field->text() : ""; }

bool is_among(std::string_view word, const Words& words) {
  return std::ranges::find(words, word) != words.end();
}

// By the last word that says: "leaf1-gpu3" is a host, and "gpu-leaf1" is not.
std::optional<bool> is_named_as_host(const std::string& name) {
  std::vector<std::string> words;
  boost::split(words, boost::to_lower_copy(name), !boost::is_alpha());
  std::optional<bool> verdict;
  for (const std::string& word : words) {
    size_t latest = 0;
    const auto weigh = [&](bool role, const Words& parts, const Words& whole_words) {
      if (is_among(word, whole_words)) verdict = role;
      for (const std::string_view part : parts) {
        const size_t place = word.rfind(part);
        if (place == std::string::npos || place < latest) continue;
        latest = place;
        verdict = role;
      }
    };
    weigh(true, {"host", "server", "client", "gpu", "worker", "compute", "storage"},
          {"h", "srv", "pc", "vm", "dgx", "hgx"});
    weigh(false, {"leaf", "spine", "switch", "router"}, {"sw", "tor", "rtr", "agg"});
  }
  return verdict;
}

// What a node's own entry says.
struct Entry {
  std::string name;
  std::string group;
  bool is_plain;  // its kind is one that a host may have
  bool has_router_image;
};

// "gpu3-leaf1" or "leaf1-a", on a link to leaf1. A rest such as "a" counts only if `is_at_edge`.
bool is_named_after(const std::string& name, const std::string& neighbour, bool is_at_edge) {
  const size_t place = name.find(neighbour);
  if (place == std::string::npos || name == neighbour) return false;
  const size_t end = place + neighbour.size();
  const bool goes_on = end < name.size() && boost::is_digit()(name[end]);
  return !goes_on && is_named_as_host(neighbour) != true &&
         is_named_as_host(name.substr(0, place) + '-' + name.substr(end)).value_or(is_at_edge);
}

// "tor1-node3" or "gpu3-leaf1": one of several under a leaf, however the lab spells that leaf.
bool is_named_under_a_leaf(const std::string& name) {
  constexpr size_t kLongestName = 255;  // the matcher recurses on each character
  static const std::regex kPattern(
      "(leaf|(^|[^a-z])tor)[-_.]?[0-9]+[^0-9]|"
      "(node|host|server|srv|client|gpu|worker|compute|storage|dgx|hgx)[-_.]?[0-9]|"
      "(^|[^a-z])[hn][0-9]",
      std::regex::icase);
  return name.size() <= kLongestName && is_named_as_host(name) == false &&
         std::regex_search(name, kPattern);
}

bool is_named_as_spine(const std::string& name) {
  return std::ranges::any_of(Words{"spine", "agg", "core"},
                             [&](std::string_view part) { return boost::icontains(name, part); });
}

Entry read_entry(const Field& topology, const std::string& name, const Field& node) {
  const Holder defaults = topology.optional("defaults");
  const auto section = [&](std::string_view key, const Holder& chosen) {
    return chosen ? member_of(topology.optional(key), chosen->text()) : std::nullopt;
  };
  // In containerlab's own order.
  const Holder kind = inherited({node, section("groups", member_of(node, "group")),
                                 section("groups", member_of(defaults, "group")), defaults},
                                "kind");
  const Holder group = inherited({node, section("kinds", kind), defaults}, "group");
  const std::string image = text_or_none(
      inherited({node, section("groups", group), section("kinds", kind), defaults}, "image"));
  if (kind && kind->text().find_first_of("${") != std::string::npos) {
    kind->fail(fmt::format(
        "{} has no value, so {} may be a host or a switch; set the variable, or write the kind",
        in_quotes(kind->text()), in_quotes(name)));
  }
  return {
      name, text_or_none(group),
      !kind || is_among(kind->text(), {"linux", "ext-container", "generic_vm", "k8s-kind",
                                       "freebsd", "openbsd", "keysight_ixia-c-one", "spirent_stc"}),
      std::ranges::any_of(Words{"frr", "bird", "gobgp", "vyos", "cumulus", "sonic"},
                          [&](std::string_view part) { return boost::icontains(image, part); })};
}

}  // namespace

std::vector<bool> find_hosts(const Field& topology,
                             const std::vector<std::set<size_t>>& neighbours) {
  std::vector<Entry> entries;
  const Holder nodes = topology.optional("nodes");
  if (!nodes) return {};
  for (const auto& [name, node] : nodes->entries())
    entries.push_back(read_entry(topology, name, node));
  const auto is_named_after_its_switch = [&](size_t node, bool is_at_edge) {
    return std::ranges::any_of(neighbours[node], [&](size_t other) {
      return is_named_after(entries[node].name, entries[other].name, is_at_edge);
    });
  };
  std::vector<bool> plain_hosts;
  for (size_t node = 0; node < entries.size(); ++node) {
    const Entry& entry = entries[node];
    plain_hosts.push_back(
        entry.is_plain &&
        (is_named_after_its_switch(node, neighbours[node].size() == 1) ||
         is_named_as_host(entry.name)
             .value_or(is_named_as_host(entry.group).value_or(!entry.has_router_image))));
  }
  // A leaf has hosts below it or spines above it. With neither, a leaf's name only says where it
  // is.
  const auto is_leaf = [&](size_t other) {
    return !plain_hosts[other] && !is_named_as_spine(entries[other].name);
  };
  std::vector<bool> hosts = plain_hosts;
  for (size_t node = 0; node < entries.size(); ++node) {
    const Entry& entry = entries[node];
    if (!hosts[node] && entry.is_plain && !entry.has_router_image &&
        !is_named_as_spine(entry.name) && std::ranges::all_of(neighbours[node], is_leaf))
      hosts[node] = is_named_after_its_switch(node, true) || is_named_under_a_leaf(entry.name);
  }
  return hosts;
}

}  // namespace weir::formats::containerlab
