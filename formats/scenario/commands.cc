#include <fmt/format.h>

#include <algorithm>

#include "weir/core/workload/command_pattern.h"
#include "weir/formats/scenario/patterns.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr size_t kLongestScript = 65536;
constexpr size_t kMostScripts = 1024;

std::vector<std::string> read_scripts(const Setting& field) {
  std::vector<std::string> scripts;
  for (const Setting& item : field.one_or_more()) {
    const std::string& script = item.text();
    if (script.find_first_not_of(" \t\n") == std::string::npos || script.size() > kLongestScript ||
        script.find('\0') != std::string::npos)
      item.fail("this will not do as a command; give up to 64 KB of text for a shell");
    scripts.push_back(script);
  }
  if (scripts.empty()) field.fail("the list is empty; give a command, or remove the host");
  return scripts;
}

void refuse_idle_keys(const Setting& section) {
  const auto& common = keys::of<keys::Workload>();
  if (section.get(common.iterations) != 1)
    section.at(common.iterations).fail("commands run once; repeat them in the shell instead");
  if (const std::optional<Setting> pxn = section.optional(common.pxn))
    pxn->fail("this has no effect on real programs, which choose their own NICs; remove it");
  const Setting name = section.at(common.name);
  if (name.text().find('/') != std::string::npos || name.text().starts_with('.'))
    name.fail("this names the folder of the commands' output; use no '/', and no '.' at its start");
}

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::RealPrograms& key) {
  const Setting& section = source.section;
  const Topology& topology = source.topology();
  refuse_idle_keys(section);
  Commands commands{
      .hosts = {}, .as_root = section.get(key.as_root), .patience = section.get(key.hung_after)};
  const Setting run = section.at(key.run);
  size_t count = 0;
  for (const auto& [names, field] : run.entries()) {
    const auto [first, last] = names == "all" ? std::pair(RankId{0}, topology.rank_count() - 1)
                                              : read_rank_range(field, names, topology);
    const std::vector<std::string> scripts = read_scripts(field);
    for (NodeId host = topology.host_of(first); host <= topology.host_of(last); ++host) {
      if (std::ranges::count(commands.hosts, host, &Commands::OfHost::host) != 0) {
        field.fail(fmt::format("{} has commands already; give them as one list",
                               topology.node(host).name));
      }
      if ((count += scripts.size()) > kMostScripts)
        field.fail(fmt::format("the limit is {} commands in a workload; use fewer", kMostScripts));
      commands.hosts.push_back({host, scripts});
    }
  }
  if (commands.hosts.empty()) run.fail("there is nothing to run; give a host and its command");
  return {std::make_shared<CommandPattern>(std::move(commands))};
}

}  // namespace weir::formats
