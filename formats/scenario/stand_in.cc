#include "weir/formats/scenario/stand_in.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <numeric>
#include <set>

#include "weir/formats/keys/workloads.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

// Takes its digits off the front.
std::optional<uint32_t> take_number(std::string_view& text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return std::min(number, kMostHosts);
}

uint32_t number_in(Node& mapping, std::string_view key) {
  const Node* child = mapping.find(key);
  std::string_view text = child == nullptr ? std::string_view() : child->text;
  return take_number(text).value_or(0);
}

std::set<std::string_view> keys_that_name_hosts() {
  std::set<std::string_view> names;
  for (const keys::Section* section : keys::sections_from(keys::of<keys::Workload>())) {
    for (const keys::Row* row : section->rows) {
      if (row->type.names_hosts) names.insert(row->name);
    }
  }
  return names;
}

struct Needs {
  // "h3", "h3.1", "h0-h7" or any other.
  void add_name(std::string_view name) {
    if (name.find(',') != std::string_view::npos) {
      std::vector<std::string> parts;
      boost::split(parts, name, boost::is_any_of(", "));
      for (const std::string& part : parts) add_name(part);
      return;
    }
    if (name.empty() || name == "all" || name.starts_with('+') || name.starts_with('-')) return;
    if (is_in_program && name.find_first_not_of("0123456789-") == std::string_view::npos) {
      std::string_view last = name.substr(name.rfind('-') + 1);
      ranks = std::max(ranks, take_number(last).value_or(0) + 1);
      return;
    }
    std::string_view host = name.substr(0, name.find('.'));
    std::string_view gpu = name.substr(std::min(name.size() - 1, name.rfind('.')) + 1);
    gpus = std::clamp(take_number(gpu).value_or(0) + 1, gpus, kMostNics);
    if (const size_t dash = name.rfind("-h");
        name.starts_with('h') && dash != std::string_view::npos)
      host = name.substr(dash + 1, name.find('.', dash) - dash - 1);
    std::string_view digits = host.substr(std::min<size_t>(1, host.size()));
    if (const auto number = take_number(digits);
        host.starts_with('h') && number && digits.empty()) {
      numbered = std::max(numbered, *number + 1);
    } else {
      named.emplace(name.substr(0, name.find('.')));
    }
  }

  void add_parallel(Node& sizes) {
    const uint32_t given = number_in(sizes, "data");
    uint64_t gpus_of_job =
        given != 0 ? given : uint64_t{2} * std::max(1U, number_in(sizes, "expert"));
    for (const std::string_view axis : {"tensor", "pipeline"})
      gpus_of_job *= std::max(1U, number_in(sizes, axis));
    multiple = std::min<uint64_t>(kMostHosts,
                                  std::lcm(multiple, std::min<uint64_t>(kMostHosts, gpus_of_job)));
  }

  void add(Node& node) {
    static const std::set<std::string_view> host_keys = keys_that_name_hosts();
    if (const Node* kind = node.find("kind")) is_in_program = kind->text == "program";
    const bool names_hosts = host_keys.contains(node.key);
    if (names_hosts) add_name(node.text);
    ranks = std::max(ranks, number_in(node, "ranks"));
    if (const uint32_t stride = number_in(node, "stride"), size = number_in(node, "group_size");
        stride + size != 0)
      multiple = std::min<uint64_t>(
          kMostHosts, std::lcm(multiple, uint64_t{std::max(1U, stride)} * std::max(2U, size)));
    if (node.key == "parallel") add_parallel(node);
    for (Node& child : node.children) {
      if (names_hosts) add_name(child.text);
      if (node.key == "ranks" || node.key == "stragglers") add_name(child.key);
      add(child);
    }
  }

  bool is_in_program = false;  // whose ranks may go by number
  uint32_t numbered = 0;
  std::set<std::string> named;
  uint32_t gpus = 1;
  uint32_t ranks = 0;
  uint64_t multiple = 1;  // for the groups of a job that takes whatever hosts there are
};

}  // namespace

void add_stand_in_topology(Node& root) {
  constexpr uint64_t kUsualHosts = 8;
  Needs needs;
  needs.add(root.child("workloads"));
  const uint64_t least =
      std::max({uint64_t{needs.ranks}, needs.numbered + needs.named.size(), kUsualHosts});
  const uint64_t count = std::min<uint64_t>(
      kMostHosts, (least + needs.multiple - 1) / needs.multiple * needs.multiple);
  std::vector<std::string> hosts;
  hosts.reserve(needs.named.size());
  for (const std::string& name : needs.named) hosts.push_back(quoted_yaml(name));
  while (hosts.size() < count)
    hosts.push_back(fmt::format("h{}", hosts.size() - needs.named.size()));
  std::string links;
  for (const std::string& host : hosts) {
    for (uint32_t nic = 0; nic < needs.gpus; ++nic) links += fmt::format("[{}, stand-in],\n", host);
  }
  root.child("topology")
      .replace_with(parse_yaml(
          fmt::format(
              "{{kind: custom, buffer: {}, switches: [stand-in], hosts: [{}],\nlinks: [{}]{}}}",
              to_string(kLargestBuffer), fmt::join(hosts, ",\n"), links,
              needs.gpus > 1 ? ", fast_domain: {}" : ""),
          Location::of_argument(root.where.text())));
}

}  // namespace weir::formats
