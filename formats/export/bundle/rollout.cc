#include "weir/formats/export/bundle/rollout.h"

#include <algorithm>
#include <functional>
#include <set>

namespace weir::formats::bundle {
namespace {

// Those at the ports that it takes down. One that is not known may be any other's too.
std::set<std::string> neighbours_cut_off(const fabric::Switch& device, const SwitchPatch& patch) {
  std::set<std::string> names;
  for (const std::string& port : patch.ports_taken_down) {
    const fabric::Neighbour* far = device.neighbour_at(port);
    if (far != nullptr) names.insert(far->end.owner);
    if (device.neighbours.empty()) names.insert("");
  }
  return names;
}

std::string describe_disturbance(const fabric::Fabric& fabric, const FabricChange& change,
                                 const Step& step) {
  std::vector<std::string> ports;
  std::set<std::string> hosts;
  for (const size_t device : step.switches) {
    const fabric::Switch& own = fabric.switches[device];
    for (const std::string& port : change.patches[device].ports_taken_down) {
      ports.push_back(own.name + ':' + port);
      const fabric::Neighbour* far = own.neighbour_at(port);
      if (far != nullptr && far->kind == fabric::Neighbour::Kind::host)
        hosts.insert(far->end.owner);
    }
  }
  if (ports.empty()) return "";
  return fmt::format("{} {} down and up. {}", some_of(ports), ports.size() == 1 ? "goes" : "go",
                     hosts.empty()
                         ? "Route around that first"
                         : "First stop the jobs on " + some_of({hosts.begin(), hosts.end()}));
}

void add_tier(const fabric::Fabric& fabric, const FabricChange& change, std::vector<size_t> left,
              std::vector<Step>& out) {
  for (bool is_first = true; !left.empty(); is_first = false) {
    Step step;
    std::set<std::string> cut_off;
    std::erase_if(left, [&](size_t device) {
      std::set<std::string> own =
          neighbours_cut_off(fabric.switches[device], change.patches[device]);
      if (!own.empty()) own.insert(fabric.switches[device].name);
      const bool meets =
          std::ranges::any_of(own, [&](const std::string& name) { return cut_off.contains(name); });
      if (meets || (is_first && !step.switches.empty())) return false;
      cut_off.merge(own);
      step.switches.push_back(device);
      return true;
    });
    step.disturbance = describe_disturbance(fabric, change, step);
    out.push_back(std::move(step));
  }
}

}  // namespace

std::vector<Step> order_steps(const fabric::Fabric& fabric, const FabricChange& change) {
  std::map<size_t, std::vector<size_t>, std::greater<>> by_tier;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    if (!change.patches[device].is_empty()) by_tier[fabric.switches[device].tier].push_back(device);
  }
  std::vector<Step> steps;
  for (const auto& [tier, switches] : by_tier) add_tier(fabric, change, switches, steps);
  Step hosts;
  if (change.adds_pauses || change.removes_pauses)
    hosts.disturbance =
        "If that changes a NIC's PFC, its link goes down and up. First stop the host's jobs";
  steps.insert(change.removes_pauses && !change.adds_pauses ? steps.begin() : steps.end(), hosts);
  return steps;
}

}  // namespace weir::formats::bundle
