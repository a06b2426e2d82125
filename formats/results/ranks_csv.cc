#include "weir/formats/results/ranks_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>

#include "weir/core/workload/collectives/training.h"
#include "weir/formats/text/csv.h"

namespace weir::formats {
namespace {

const Training* as_training(const WorkloadSpec& spec) {
  return dynamic_cast<const Training*>(&*spec.pattern);
}

std::unordered_map<RankId, size_t> scripts_by_rank(const Training& training) {
  std::unordered_map<RankId, size_t> places;
  const std::vector<Script>& scripts = training.settings().scripts;
  for (size_t place = 0; place < scripts.size(); ++place) {
    for (const RankId rank : scripts[place].ranks) places[rank] = place;
  }
  return places;
}

}  // namespace

bool has_scripts(const Scenario& scenario) {
  return std::ranges::any_of(scenario.workloads,
                             [](const WorkloadSpec& spec) { return as_training(spec) != nullptr; });
}

std::string ranks_csv(const Scenario& scenario, const RunResult& result) {
  std::string csv = fmt::format("workload,rank,group,compute_us,{}_us,bubble_us\n",
                                fmt::join(kParallelismNames, "_us,"));
  const auto end = std::back_inserter(csv);
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    const Training* training = as_training(scenario.workloads[i]);
    const WorkloadResult& workload = result.workloads[i];
    if (training == nullptr || workload.iterations_done == 0) continue;
    const std::string name = csv_text(scenario.workloads[i].name);
    const std::unordered_map<RankId, size_t> groups = scripts_by_rank(*training);
    const auto add = [&](Time time) {
      fmt::format_to(end, ",{:.3f}", to_us(time / workload.iterations_done));
    };
    for (const RankTime& rank : workload.ranks) {
      fmt::format_to(end, "{},{},{}", name, scenario.topology.rank_name(rank.rank),
                     groups.at(rank.rank));
      add(rank.compute);
      std::ranges::for_each(rank.exposed, add);
      add(rank.bubble);
      csv += '\n';
    }
  }
  return csv;
}

}  // namespace weir::formats
