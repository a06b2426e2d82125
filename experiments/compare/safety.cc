#include "weir/experiments/compare/safety.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/wording.h"
#include "weir/formats/stress.h"

namespace weir::experiments {
namespace {

// By how much the other may exceed the base.
constexpr double kMoreDrops = 0.05;
constexpr double kWiderPauses = 0.25;
constexpr double kLongerJob = 0.05;

enum class Safety : uint8_t { safe, unproven, unsafe };

Safety judge_growth(const Difference& difference, double allowed_share) {
  const Change& change = difference.change;
  const double allowed = allowed_share * (change.is_percent ? 100 : difference.base.value_or(0));
  if (change.high <= allowed) return Safety::safe;
  return change.low > 0 && change.value > allowed ? Safety::unsafe : Safety::unproven;
}

struct Judgement {
  Safety safety;
  std::string sentence;
  bool loses_packets = false;
};

Judgement judge_setting(const SweepResults& results, size_t setting) {
  const Design& design = results.design();
  const std::string base = design.name_of(0);
  const std::string other = design.name_of(setting);
  const auto compare = [&](const Figure& figure) {
    return compare_means(figure, values_of(results, 0, figure), values_of(results, setting, figure),
                         design.has_disjoint_seeds ? Seeds::disjoint : Seeds::shared,
                         kUsualRisk / 3);
  };
  const Difference drops = compare(figure_for("fabric.drops"_figure));
  const Difference pauses = compare(figure_for("fabric.paused_ports"_figure));
  // The workload that fares worst stands for the job, and of equals the longest.
  Difference time = compare(goal_of(results));
  const auto badness = [](const Difference& each) {
    return std::tuple(!each.base || !each.other, judge_growth(each, kLongerJob), each.base);
  };
  size_t jobs = 0;
  for (const auto& workload : results.sample() ? results.sample()->workloads()
                                               : std::vector<formats::Metrics::Workload>()) {
    if (workload.name == formats::kAddedIncast) continue;
    Figure figure = figure_for("workloads[].completion_us"_figure.of(workload.name));
    figure.group = workload.name;
    if (const Difference own = compare(figure); jobs++ == 0 || badness(own) > badness(time))
      time = own;
  }
  if (!time.other)
    return {time.base ? Safety::unsafe : Safety::unproven,
            fmt::format("{}: with {}, under {} {}.",
                        time.base ? "Not safe" : "Not shown to be safe", design.stress,
                        time.base ? other : "each policy", why_unranked(results, setting))};
  if (!time.base || !drops.base || !drops.other || !pauses.base || !pauses.other)
    return {Safety::unproven,
            fmt::format(
                "Not shown to be safe: with {}, there is nothing to hold {} to, since under {} {}.",
                design.stress, other, base, why_unranked(results, 0))};
  // One drop where there was none is no matter of chance.
  const bool starts_to_drop = *drops.base == 0 && *drops.other > 0;
  const std::array<std::pair<Safety, const char*>, 3> parts{
      {{starts_to_drop ? Safety::unsafe : judge_growth(drops, kMoreDrops), "drops"},
       {judge_growth(pauses, kWiderPauses), "pauses"},
       {judge_growth(time, kLongerJob), "job time"}}};
  const Safety safety = std::max({parts[0].first, parts[1].first, parts[2].first});
  std::vector<std::string> worst;
  for (const auto& [own, name] : parts) {
    if (own == safety) worst.emplace_back(name);
  }
  const std::array<std::string, 3> answers{
      *drops.other > 0 ? "No worse, but not lossless" : "Safe",
      fmt::format("Not shown to be safe in {} by {} seeds", in_a_list(worst), design.seeds),
      "Not safe in " + in_a_list(worst)};
  const auto in_us = [](double mean) { return rounded(mean) + " us"; };
  const auto some = [](double mean, std::string_view thing) {
    return fmt::format("{} {}{}", rounded(mean, 3), thing, mean == 1 ? "" : "s");
  };
  return {
      safety,
      fmt::format(
          "{}: with {}, {} drops {}, pauses {} and ends {} in {}, against {}, {} and {} under {}.",
          answers[static_cast<size_t>(safety)], design.stress, other, some(*drops.other, "packet"),
          some(*pauses.other, "port"),
          jobs == 1 ? "the job" : workloads_in_words({time.figure.group}), in_us(*time.other),
          rounded(*drops.base, 3), rounded(*pauses.base, 3), in_us(*time.base), base),
      *drops.other > 0};
}

}  // namespace

Verdict judge_safety(const SweepResults& results) {
  Verdict verdict;
  for (size_t setting = 1; setting < results.design().settings(); ++setting) {
    const Judgement own = judge_setting(results, setting);
    verdict.sentence += own.sentence + ' ';
    verdict.has_caveat |= own.safety == Safety::unproven || own.loses_packets;
    if (own.safety == Safety::unsafe) verdict.status = ExitStatus::check_failed;
  }
  return verdict;
}

}  // namespace weir::experiments
