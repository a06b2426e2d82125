#include "weir/formats/fabric/fabric.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <deque>
#include <filesystem>
#include <set>
#include <tuple>

#include "weir/formats/fabric/cabling.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/sonic/switches.h"

namespace weir::formats::fabric {
namespace {

std::string with_plain_letters(std::string_view name, std::string_view punctuation) {
  std::string plain(name.substr(0, kLongestPortName));
  std::ranges::replace_if(
      plain,
      [&](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) == 0 &&
               punctuation.find(c) == std::string_view::npos;
      },
      '-');
  return plain;
}

Switch read_one_switch(std::vector<sonic::Fragment> fragments, std::vector<std::string> files) {
  sonic::ConfigDb config(std::move(fragments));
  std::string hostname = switch_name_of(config.whole());
  const std::string& asic = config.whole().asic;
  return {as_node_name(asic.empty() ? hostname : hostname + '-' + asic), std::move(hostname),
          std::move(files), std::move(config)};
}

ptrdiff_t count_hosts(const Switch& device) {
  return std::ranges::count_if(device.neighbours, [](const auto& port) {
    return port.second.kind == Neighbour::Kind::host;
  });
}

// A spine may have a stray server, and a leaf may be nearly empty. The leaf's type then tells.
void find_tiers(std::vector<Switch>& switches) {
  std::set<std::string_view> types_without_hosts;
  for (const Switch& device : switches) {
    if (count_hosts(device) == 0)
      types_without_hosts.insert(device.config.whole().metadata("type"));
  }
  std::vector<bool> is_placed(switches.size());
  std::deque<size_t> next;
  for (size_t i = 0; i < switches.size(); ++i) {
    const ptrdiff_t hosts = count_hosts(switches[i]);
    is_placed[i] =
        hosts > 0 && (hosts * 4 >= std::ssize(switches[i].neighbours) ||
                      !types_without_hosts.contains(switches[i].config.whole().metadata("type")));
    if (is_placed[i]) next.push_back(i);
  }
  for (; !next.empty(); next.pop_front()) {
    for (const auto& [port, neighbour] : switches[next.front()].neighbours) {
      const std::optional<size_t> far = neighbour.end.device;
      if (!far || is_placed[*far]) continue;
      is_placed[*far] = true;
      switches[*far].tier = switches[next.front()].tier + 1;
      next.push_back(*far);
    }
  }
}

void find_roles(std::vector<Switch>& switches) {
  find_tiers(switches);
  std::map<std::tuple<std::string_view, std::string_view, size_t>, size_t> roles;
  for (Switch& device : switches) {
    const sonic::Fragment& whole = device.config.whole();
    device.role = roles
                      .try_emplace({whole.metadata("type"), whole.metadata("hwsku"), device.tier},
                                   roles.size())
                      .first->second;
  }
}

}  // namespace

std::string as_node_name(std::string_view name) {
  const std::string plain = with_plain_letters(name, "_-");
  return plain.starts_with('-') || plain == "all" ? '_' + plain : plain;
}

std::string as_port_name(std::string_view name) { return with_plain_letters(name, "_-."); }

std::vector<std::string> Fabric::hosts() const {
  std::set<std::string> names;
  for (const Switch& device : switches) {
    for (const auto& [port, neighbour] : device.neighbours) {
      if (neighbour.kind == Neighbour::Kind::host) names.insert(neighbour.end.owner);
    }
  }
  return {names.begin(), names.end()};
}

size_t Fabric::link_count() const {
  size_t ends = 0;
  for (const Switch& device : switches) {
    for (const auto& [port, neighbour] : device.neighbours) ends += neighbour.end.device ? 1 : 2;
  }
  return ends / 2;
}

Fabric read_fabric(FabricFiles files, Flags& flags, const Refusal& refuse) {
  Fabric fabric{{}, std::move(files.nics)};
  std::map<std::string, size_t> by_name;
  for (auto& fragments : sonic::group_by_switch(std::move(files.fragments), flags)) {
    std::vector<std::string> names(fragments.size());
    std::ranges::transform(fragments, names.begin(), &sonic::Fragment::name);
    try {
      Switch added = read_one_switch(std::move(fragments), names);
      const auto [first, is_new] =
          by_name.emplace(boost::to_lower_copy(added.name), fabric.switches.size());
      if (is_new) {
        fabric.switches.push_back(std::move(added));
        continue;
      }
      // The file that is named after the switch is likelier to be its own.
      Switch& earlier = fabric.switches[first->second];
      if (std::filesystem::path(added.files.front()).stem() == added.hostname)
        std::swap(earlier, added);
      fabric.repeats.push_back({.rule = Rule::neighbour,
                                .severity = Severity::error,
                                .where = added.config.start(),
                                .problem = added.name + " is given twice",
                                .arithmetic = earlier.files.front() + " is of that switch too",
                                .fix = "leave one of the two out, or correct its hostname",
                                .switches = {added.name},
                                .key = "DEVICE_METADATA|localhost.hostname",
                                .consequence = "this file is left out of the audit"});
    } catch (const InputError& error) {
      refuse(names, error);
    }
  }
  lay_cables(files.cables, flags, fabric);
  find_roles(fabric.switches);
  return fabric;
}

Fabric read_whole_fabric(FabricFiles files, Flags& flags, Draft& notes) {
  if (!files.nics.empty()) notes.ignored("the NICs' settings, which only `weir check` reads");
  Fabric fabric = read_fabric(std::move(files), flags,
                              [](const auto& /*files*/, const InputError& error) { throw error; });
  for (const Finding& repeat : fabric.repeats)
    repeat.where.fail(fmt::format("{}: {}; {}", repeat.problem, repeat.arithmetic, repeat.fix));
  for (const Finding& doubt : fabric.doubts)
    notes.warning(fmt::format("{}: {}; {}", doubt.where.text(), doubt.problem, doubt.fix));
  return fabric;
}

}  // namespace weir::formats::fabric
