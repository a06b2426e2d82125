// Refuses a fabric whose switches do not all reach each other, and says which fault parts them.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "weir/formats/import/sonic_fabric.h"
#include "weir/formats/scenario/islands.h"

namespace weir::formats {
namespace {

// The places of its switches in the fabric. Empty if a simulation can have the topology.
std::set<size_t> smallest_island(const fabric::Fabric& fabric, const Topology& topology) {
  const Islands islands(topology);
  std::map<NodeId, std::set<size_t>> members;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    if (const std::optional<NodeId> node = topology.find_node(fabric.switches[device].name))
      members[islands.of(*node)].insert(device);
  }
  if (members.size() < 2 || islands.are_planes()) return {};
  return std::ranges::min_element(members, {}, [](const auto& each) { return each.second.size(); })
      ->second;
}

// Its cause and a remedy. A host's link comes last, since it can only spoil a fabric of planes.
std::string why_cut_off(const fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                        const std::set<size_t>& island, const std::vector<std::string>& names) {
  const auto with_remedy = [](const fabric::BrokenLink& link) {
    return link.note + "; mend that link, and run `weir check` on these files for other faults";
  };
  for (const fabric::BrokenLink& link : settings.broken_links()) {
    if (link.far_device && island.contains(link.device) != island.contains(*link.far_device))
      return with_remedy(link);
  }
  for (const Finding& doubt : fabric.doubts) {
    if (std::ranges::find_first_of(doubt.switches, names) != doubt.switches.end())
      return fmt::format("{}; {}", doubt.problem, doubt.fix);
  }
  for (const fabric::BrokenLink& link : settings.broken_links()) {
    if (!link.far_device) return with_remedy(link);
  }
  return "the files give no cable between them; add one to DEVICE_NEIGHBOR or to a list of links";
}

}  // namespace

void refuse_cut_off_switches(const fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                             const Topology& topology) {
  const std::set<size_t> island = smallest_island(fabric, topology);
  if (island.empty()) return;
  std::vector<std::string> names(island.size());
  std::ranges::transform(island, names.begin(),
                         [&](size_t device) { return fabric.switches[device].name; });
  fabric.switches[*island.begin()].config.start().fail(
      fmt::format("{} {} cut off from the other switches: {}", some_of(names),
                  names.size() == 1 ? "is" : "are", why_cut_off(fabric, settings, island, names)));
}

}  // namespace weir::formats
