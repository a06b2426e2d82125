#include "weir/experiments/compare/comparison.h"

#include <utility>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/compare/safety.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

// A fall that is not of all of it must not read as one.
std::string size_of(double value) {
  return rounded(std::abs(value), value < -99.9 && value > -100 ? 7 : 3);
}

std::string with_sign(double value) {
  return (value > 0 ? "+" : value < 0 ? "-" : "") + size_of(value);
}

std::string in_unit_of(const Difference& difference, const std::string& number) {
  return difference.change.is_percent      ? number + '%'
         : difference.figure.unit() == "%" ? number + " points"
                                           : difference.figure.with_unit(number);
}

// Past this, a percentage is harder to read than a multiple.
bool is_manyfold(const Change& change) { return change.is_percent && change.value >= 1000; }

std::string multiple_of(double percent) { return rounded(1 + percent / 100); }

// The change itself, or an end of its interval.
std::string change_in_words(const Difference& difference, double value) {
  return is_manyfold(difference.change) ? multiple_of(value) + 'x'
                                        : in_unit_of(difference, with_sign(value));
}

std::string interval_in_words(const Difference& difference) {
  return fmt::format("{} to {}", change_in_words(difference, difference.change.low),
                     change_in_words(difference, difference.change.high));
}

// As an incast's completion, longest flow and worst slowdown do.
bool say_the_same(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size() || a.empty() || a[0] == 0 || b[0] == 0 ||
      std::ranges::min(a) == std::ranges::max(a))
    return false;
  return std::ranges::equal(
      a, b, [&](double x, double y) { return std::abs(x / a[0] - y / b[0]) <= 0.002 * x / a[0]; });
}

// Without those that repeat the goal or their neighbour, since each one widens all the intervals.
std::vector<Figure> other_figures(const SweepResults& results, const Figure& goal) {
  const auto all_values = [&](const Figure& figure) {
    std::vector<double> values;
    for (size_t setting = 0; setting < results.design().settings(); ++setting)
      std::ranges::copy(values_of(results, setting, figure), std::back_inserter(values));
    return values;
  };
  const bool was_any_stopped = std::ranges::any_of(results.runs(), &SweepResults::Run::was_stopped);
  std::vector<Figure> figures;
  for (const Figure& figure : results.sample() ? headline_figures(*results.sample()) : figures) {
    if (figure.better_way == 0 || figure.metric == goal.metric) continue;
    // A rate says only what the completion does, where there is one.
    if ("workloads[].busbw_GBps"_figure.covers(figure.metric) && !was_any_stopped) continue;
    const std::vector<double> values = all_values(figure);
    if (!say_the_same(values, all_values(goal)) &&
        (figures.empty() || !say_the_same(values, all_values(figures.back()))))
      figures.push_back(figure);
  }
  return figures;
}

// Of those after the goal.
std::string list_figures(const Contrast& contrast, int merit) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (size_t place = 1; place < contrast.differences.size(); ++place) {
    if (contrast.merit(place) == merit) names.push_back(contrast.differences[place].figure.name());
  }
  return in_a_list(names, kMostNamed) + (names.size() > kMostNamed ? " figures" : "");
}

std::string describe_gap(const Difference& goal, const std::string& base,
                         const std::string& other) {
  const Change& change = goal.change;
  const bool is_lower = goal.finding == Finding::lower;
  const auto size = [&](double value) {
    return is_manyfold(change) ? multiple_of(value) + " times" : in_unit_of(goal, size_of(value));
  };
  return fmt::format("{} is {} than {}: its {} is {} {} ({}).", other,
                     is_lower ? "better" : "worse", base, goal.figure.name(), size(change.value),
                     is_lower              ? "lower"
                     : is_manyfold(change) ? "as high"
                                           : "higher",
                     change.is_alike_on_every_seed() ? "on every seed"
                     : is_lower                      ? size(change.high) + " to " + size(change.low)
                                : size(change.low) + " to " + size(change.high));
}

std::string describe_likeness(const Contrast& contrast, const std::string& base,
                              const std::string& other) {
  const Difference& goal = contrast.differences.front();
  const std::string name = goal.figure.name();
  const bool are_all_alike = std::ranges::all_of(
      contrast.differences, [](const Difference& each) { return each.finding == Finding::same; });
  const bool is_real = goal.change.low > 0 || goal.change.high < 0;
  return fmt::format(
      "There is no difference {}{}between {} and {}: {}.", is_real ? "that matters " : "",
      are_all_alike ? "" : "in " + name + ' ', base, other,
      !goal.change.is_alike_on_every_seed()
          ? fmt::format("any change in {} is within {}", name, interval_in_words(goal))
      : is_real ? fmt::format("the {} changes by {} on every seed", name,
                              change_in_words(goal, goal.change.value))
                : fmt::format("the {} is the same on every seed", name));
}

std::string describe_lead(const Difference& goal, const std::string& base, const std::string& other,
                          size_t seeds) {
  const bool other_leads = *goal.other < *goal.base;
  return fmt::format(
      "{} leads {}, with a mean {} of {} against {}, but {} seeds are too few to tell them "
      "apart{}.",
      other_leads ? other : base, other_leads ? base : other, goal.figure.name(),
      goal.figure.with_unit(rounded(std::min(*goal.base, *goal.other))),
      goal.figure.with_unit(rounded(std::max(*goal.base, *goal.other))), seeds,
      goal.has_useful_interval() ? fmt::format(": the change from {} to {} could be {}", base,
                                               other, interval_in_words(goal))
                                 : "");
}

std::string describe_goal(const SweepResults& results, const Contrast& contrast) {
  const Design& design = results.design();
  const std::string base = design.name_of(0);
  const std::string other = design.name_of(contrast.setting);
  if (contrast.differences.empty())
    return fmt::format("{} cannot be compared with {}, since a run has no result.", other, base);
  const Difference& goal = contrast.differences.front();
  if (goal.sign() != 0) return describe_gap(goal, base, other);
  if (goal.finding == Finding::same) return describe_likeness(contrast, base, other);
  if (goal.finding == Finding::too_few_seeds) return describe_lead(goal, base, other, design.seeds);
  return fmt::format("{} cannot be ranked against {}: under {}, {}.", other, base,
                     goal.base    ? other
                     : goal.other ? base
                                  : "each",
                     why_unranked(results, goal.base ? contrast.setting : 0));
}

// What points the same way as the goal is left to the table.
std::string describe_trade_offs(const Design& design, const Contrast& contrast) {
  if (contrast.differences.empty()) return "";
  const std::string subject = contrast.merit(0) == 0 ? design.name_of(contrast.setting) : "But it";
  std::string text;
  for (const int merit : {1, -1}) {
    const std::string figures = list_figures(contrast, merit);
    if (merit != contrast.merit(0) && !figures.empty())
      text += fmt::format(" {} is {} in {}.", subject, merit > 0 ? "better" : "worse", figures);
  }
  return text;
}

std::string describe_objectives(const SweepResults& results, size_t setting) {
  const Design& design = results.design();
  const std::optional<size_t> base = count_seeds_met(results, 0);
  const std::optional<size_t> other = count_seeds_met(results, setting);
  if (!other || (other == design.seeds && base.value_or(design.seeds) == design.seeds)) return "";
  return fmt::format(" {} meets its objective on {} of {} seeds{}.", design.name_of(setting),
                     *other, design.seeds,
                     base ? fmt::format(", and {} on {}", design.name_of(0), *base) : "");
}

std::string name_leader(const SweepResults& results, std::span<const SettingSummary> ranked) {
  const SettingSummary& leader = ranked.front();
  const bool is_lowest = std::ranges::none_of(
      ranked, [&](const SettingSummary& each) { return each.goal.mean < leader.goal.mean; });
  const Figure goal = goal_of(results);
  return fmt::format(
      "{} ranks first, with a mean {} of {}{}. ", results.design().name_of(leader.setting),
      goal.name(), goal.with_unit(rounded(leader.goal.mean)),
      leader.tier() != 0 ? ", though like the rest it misses an objective or an expectation"
      : is_lowest        ? ""
                         : "; those with a lower one miss an objective or an expectation");
}

// How each of the others stands against the first policy, as `best` has its own sentence.
std::string describe_the_rest(const Design& design, std::span<const Contrast> contrasts,
                              const Contrast& best) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const auto& [finding, words] :
       {std::pair(Finding::lower, "better"), std::pair(Finding::higher, "worse"),
        std::pair(Finding::same, "no different"), std::pair(Finding::no_figure, "not comparable"),
        std::pair(Finding::too_few_seeds, "")}) {
    std::vector<std::string> names;
    for (const Contrast& each : contrasts) {
      if (each.setting != best.setting && each.of_goal() == finding)
        names.push_back(design.name_of(each.setting));
    }
    if (names.empty()) continue;
    const std::string subject =
        names.size() > kMostNamed ? counted(names.size(), "other") : in_a_list(names);
    parts.push_back(
        finding == Finding::too_few_seeds
            ? fmt::format("{} seeds are too few to judge {}", design.seeds, subject)
            : fmt::format("{} {} {}", subject, names.size() == 1 ? "is" : "are", words));
  }
  return fmt::format(" Against {}, {}.", design.name_of(0), fmt::join(parts, "; "));
}

void add_lab_ranking(const SweepResults& results, Verdict& verdict) {
  if (!did_frames_cross_the_lab(results)) {
    verdict.sentence += " The lab checked nothing, since no frame crossed it.";
    verdict.has_caveat = true;
    return;
  }
  const Figure goal = goal_of(results);
  std::array<std::vector<std::vector<double>>, 2> goals;
  for (size_t setting = 0; setting < results.design().settings(); ++setting) {
    for (const bool in_lab : {false, true}) {
      if (goals[in_lab ? 1 : 0].emplace_back(values_of(results, setting, goal, in_lab)).empty()) {
        verdict.sentence +=
            fmt::format(" The lab's ranking was not checked, since a run has no {}.", goal.name());
        return;
      }
    }
  }
  const auto [clear, alike] = compare_ranks(goal, goals[0], goals[1]);
  if (alike == clear) {
    verdict.sentence +=
        clear == 0 ? " The lab cannot rank them either." : " The lab ranks them the same.";
    return;
  }
  verdict.sentence += fmt::format(" The lab ranks them differently, in {} of {}.", clear - alike,
                                  counted(static_cast<size_t>(clear), "pair"));
  if (verdict.status == ExitStatus::done) verdict.status = ExitStatus::check_failed;
}

}  // namespace

bool did_frames_cross_the_lab(const SweepResults& results) {
  for (size_t setting = 0; results.design().is_paired && setting < results.design().settings();
       ++setting) {
    for (const SweepResults::Run& run : results.runs_of(setting, true)) {
      if (results.value(run, "fabric.data_packet_hops"_figure) != 0.0) return true;
    }
  }
  return false;
}

Comparison compare_policies(const SweepResults& results) {
  const Design& design = results.design();
  const Figure goal = goal_of(results);
  const std::vector<Figure> others = other_figures(results, goal);
  const double risk = kUsualRisk / 2 / static_cast<double>(design.settings() - 1);
  Comparison comparison{{}, judge_runs(results)};
  for (size_t setting = 1; setting < design.settings(); ++setting) {
    Contrast& contrast = comparison.contrasts.emplace_back(Contrast{setting, {}});
    const auto add = [&](const Figure& figure, double own_risk) {
      const Difference found =
          compare_means(figure, values_of(results, 0, figure), values_of(results, setting, figure),
                        design.has_disjoint_seeds ? Seeds::disjoint : Seeds::shared, own_risk);
      if (contrast.differences.empty() || found.base || found.other)
        contrast.differences.push_back(found);
    };
    if (results.has_all_runs(0) && results.has_all_runs(setting)) {
      add(goal, risk);
      for (const Figure& figure : others) add(figure, risk / static_cast<double>(others.size()));
    }
    contrast.sentence = describe_goal(results, contrast) + describe_trade_offs(design, contrast) +
                        describe_objectives(results, setting);
  }
  const std::vector<SettingSummary> ranked = rank_settings(results);
  const auto first =
      std::ranges::find_if(ranked, [](const SettingSummary& each) { return each.setting != 0; });
  const Contrast& best = comparison.contrasts[first == ranked.end() ? 0 : first->setting - 1];
  Verdict& verdict = comparison.verdict;
  const std::string about_runs = std::exchange(verdict.sentence, best.sentence);
  if (comparison.contrasts.size() > 1 && !ranked.empty()) {
    verdict.sentence.insert(0, name_leader(results, ranked));
    verdict.sentence += describe_the_rest(design, comparison.contrasts, best);
  }
  verdict.has_caveat |=
      best.of_goal() == Finding::too_few_seeds || best.of_goal() == Finding::no_figure;
  if (best.of_goal() == Finding::too_few_seeds)
    verdict.warnings.push_back(fmt::format("{} can hide a change that matters; give --seeds more",
                                           counted(design.seeds, "seed")));
  if (design.is_paired) add_lab_ranking(results, verdict);
  verdict.sentence += about_runs;
  if (design.stress.empty()) return comparison;
  const Verdict safety = judge_safety(results);
  verdict.sentence.insert(0, safety.sentence);
  verdict.has_caveat |= safety.has_caveat;
  if (verdict.status == ExitStatus::done) verdict.status = safety.status;
  return comparison;
}

std::vector<std::vector<std::string>> contrast_rows(const Design& design,
                                                    const Contrast& contrast) {
  std::vector<std::vector<std::string>> rows{
      {"", design.name_of(0), design.name_of(contrast.setting), "change", "95% interval", ""}};
  for (size_t place = 0; place < contrast.differences.size(); ++place) {
    const Difference& each = contrast.differences[place];
    std::vector<std::string>& row = rows.emplace_back(
        std::vector<std::string>{each.figure.title(), each.base ? rounded(*each.base) : "-",
                                 each.other ? rounded(*each.other) : "-"});
    if (each.finding == Finding::no_figure) {
      row.insert(row.end(), {"-", "-", "no figure"});
      continue;
    }
    row.push_back(each.change.value == 0 ? "0" : change_in_words(each, each.change.value));
    row.push_back(each.change.is_alike_on_every_seed() ? "on every seed"
                  : each.has_useful_interval()         ? interval_in_words(each)
                                                       : "too wide");
    row.emplace_back(contrast.merit(place) > 0       ? "better"
                     : contrast.merit(place) < 0     ? "worse"
                     : each.finding == Finding::same ? "no difference"
                                                     : "too few seeds to tell");
  }
  return rows;
}

}  // namespace weir::experiments
