#include "weir/experiments/compare/safety.h"

#include <algorithm>
#include <array>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/wording.h"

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
  const Difference time = compare(goal_of(results));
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
  const auto in_unit = [&](double mean) { return time.figure.with_unit(rounded(mean)); };
  return {safety,
          fmt::format("{}: with {}, {} drops {} packets, pauses {} ports and {} {}, against {}, {} "
                      "and {} under {}.",
                      answers[static_cast<size_t>(safety)], design.stress, other,
                      rounded(*drops.other, 3), rounded(*pauses.other, 3),
                      time.figure.unit() == "us" ? "ends the job in"
                                                 : "has a " + time.figure.name() + " of",
                      in_unit(*time.other), rounded(*drops.base, 3), rounded(*pauses.base, 3),
                      in_unit(*time.base), base),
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
