#include "weir/experiments/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/evidence.h"
#include "weir/experiments/measured_times.h"
#include "weir/experiments/repeated_notes.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

using formats::Metrics;

bool holds(const Expectation& expectation, double value) {
  switch (expectation.relation) {
    case Expectation::Relation::below:
      return value < expectation.bound;
    case Expectation::Relation::at_most:
      return value <= expectation.bound;
    case Expectation::Relation::at_least:
      return value >= expectation.bound;
    case Expectation::Relation::above:
      return value > expectation.bound;
    case Expectation::Relation::equal:
      break;
  }
  return value == expectation.bound;
}

void check_expectations(const Metrics& run, std::span<const Expectation> expectations,
                        std::vector<std::string>& problems) {
  for (const Expectation& expectation : expectations) {
    const std::optional<double> value = run.value(expectation.metric);
    if (value && holds(expectation, *value)) continue;
    problems.push_back(fmt::format("{} is {} in the {}, and was expected to be {}",
                                   expectation.metric, value ? fmt::to_string(*value) : "undefined",
                                   backend_title(run), expectation.text));
  }
}

void check_agreement(const Metrics& sim, const Metrics& lab, std::vector<std::string>& problems) {
  for (const Figure& figure : headline_figures(sim)) {
    if (figure.agrees(sim, lab)) continue;
    problems.push_back(fmt::format("{}, {}: {} in the lab and {} in the simulation", figure.group,
                                   figure.label, figure.show(lab), figure.show(sim)));
  }
}

// With enough digits to tell the two apart.
std::string against(double found, double bound, std::string_view unit) {
  int digits = 3;
  while (digits < 9 && rounded(found, digits) == rounded(bound, digits)) ++digits;
  return fmt::format("{0}{2} against {1}{2}", rounded(found, digits), rounded(bound, digits), unit);
}

std::string describe_miss(const Metrics& run, const TrafficClass& traffic_class) {
  const auto figure = [&](FigureName name) { return run.value(name.of(traffic_class.name)); };
  if (figure("classes[].objective_met"_figure) != 0.0) return "";
  const Objective bounds = traffic_class.bounds();
  std::vector<std::string> parts;
  if (const auto delay = figure("classes[].queue_delay_p99_us"_figure);
      delay && *delay > to_us(bounds.queue_delay_p99))
    parts.push_back("a p99 queue delay of " +
                    against(*delay, to_us(bounds.queue_delay_p99), " us"));
  if (const auto paused = figure("classes[].pause_share"_figure);
      paused && *paused > bounds.pause_share)
    parts.push_back("a pause share of " + against(100 * *paused, 100 * bounds.pause_share, "%"));
  // A lab's objective can be changed as it runs, and is then not the scenario's.
  return fmt::format("class '{}' {}", traffic_class.name,
                     parts.empty() ? "passed its bounds" : "had " + in_a_list(parts));
}

// Of the first run that missed one.
std::string describe_misses(const std::vector<const Metrics*>& runs,
                            std::span<const TrafficClass> classes) {
  for (const Metrics* run : runs) {
    std::vector<std::string> misses;
    for (const TrafficClass& each : classes) misses.push_back(describe_miss(*run, each));
    std::erase(misses, "");
    if (misses.empty()) continue;
    return fmt::format("the policy missed its objective{}: {}",
                       run == runs.front() ? "" : " in the lab", fmt::join(misses, ", and "));
  }
  return "";
}

std::string describe_stop(const std::vector<const Metrics*>& runs) {
  for (const Metrics* run : runs) {
    if (const std::vector<std::string> names = unfinished_workloads(*run); !names.empty()) {
      return fmt::format(
          "the {} was stopped at {}, with {} unfinished", run == runs.front() ? "run" : "lab",
          in_words(run->value("duration_us"_figure).value_or(0), 1_us), workloads_in_words(names));
    }
  }
  return "";
}

std::string describe_silence(const std::vector<const Metrics*>& runs) {
  const std::optional<std::string> why = why_nothing_crossed(*runs.back());
  if (!why || is_compared_pair(runs)) return "";
  return runs.size() == 2 ? "nothing was compared, since no frame crossed the lab: " + *why
                          : "no frame of the workloads crossed the fabric: " + *why;
}

std::string describe_speed(const Metrics& run) {
  if (!run.values().contains("share_skipped"_figure)) return "";
  const std::optional<double> share = run.value("share_skipped"_figure);
  return fmt::format(" It was a fast run, and {}.",
                     what_was_skipped(share ? std::vector{*share} : std::vector<double>()));
}

std::string describe_interruption(const Metrics& run, bool has_expectations) {
  return fmt::format(
      "These figures are partial: the run was interrupted at {}, with {} unfinished.{}",
      in_words(run.value("duration_us"_figure).value_or(0), 1_us),
      workloads_in_words(unfinished_workloads(run)),
      has_expectations ? " No expectation counts as met." : "");
}

// "no drops, 108 pause frames and 938 ECN marks"
std::string describe_congestion(const Metrics& run) {
  std::vector<std::string> counts;
  bool has_any = false;
  const auto add = [&](FigureName name, std::string_view thing) {
    const auto count = static_cast<size_t>(std::max(0.0, run.value(name).value_or(0)));
    counts.push_back(count == 0 ? fmt::format("no {}s", thing) : counted(count, thing));
    has_any |= count != 0;
  };
  add("fabric.drops"_figure, "drop");
  if (run.value("fabric.trims"_figure) > 0.0) add("fabric.trims"_figure, "trimmed packet");
  add("fabric.pause_frames"_figure, "pause frame");
  add("fabric.ecn_marks"_figure, "ECN mark");
  return has_any ? in_a_list(counts) : "no drops, pause frames or ECN marks";
}

// Of a run whose workloads all ended: "the job took 2.62 ms".
std::string describe_time(const Metrics& run) {
  const auto time = [&](const std::string& metric) {
    return in_words(run.value(metric).value_or(0), 1_us);
  };
  const std::vector<Metrics::Workload>& all = run.workloads();
  if (all.empty())
    return fmt::format("the {} ran for {}", backend_title(run), time("duration_us"_figure));
  if (all.size() == 1) {
    const std::string& name = all[0].name;
    const std::string whole = time("workloads[].completion_us"_figure.of(name));
    const std::string iteration = time("workloads[].iteration_us"_figure.of(name));
    const bool iterates = !scripted_workloads(run).empty() && iteration != whole;
    return "the job took " + whole + (iterates ? " (" + iteration + " an iteration)" : "");
  }
  // The sizes of a sweep are one workload to whoever wrote it.
  size_t count = 1;
  for (size_t i = 1; i < all.size(); ++i)
    count += all[i].sweep.empty() || all[i].sweep != all[i - 1].sweep ? 1 : 0;
  return fmt::format(
      "the {} ended within {}",
      count == 1 ? "job's " + counted(all.size(), "size") : counted(count, "workload"),
      time("duration_us"_figure));
}

std::string describe_outcome(const std::vector<const Metrics*>& runs) {
  const Metrics& run = *runs.front();
  const bool has_ended = unfinished_workloads(run).empty();
  const std::string where = runs.size() == 2 ? "in the simulation, " : "";
  if (why_nothing_crossed(run)) return has_ended ? where + describe_time(run) : "";
  return where + (has_ended ? describe_time(run) + ", with " : "until the stop, the fabric had ") +
         describe_congestion(run);
}

// One that a pair shares is said once, and the others name their side.
std::vector<std::string> warnings_of(const std::vector<const Metrics*>& runs) {
  if (runs.size() == 1) return each_note_once(runs[0]->warnings());
  const std::array sides{group_notes(runs[0]->warnings()), group_notes(runs[1]->warnings())};
  std::vector<std::string> lines;
  for (size_t side = 0; side < sides.size(); ++side) {
    for (const RepeatedNote& note : sides[side]) {
      if (std::ranges::count(sides[1 - side], note.pattern, &RepeatedNote::pattern) == 0) {
        lines.push_back(fmt::format("{}: {}", backend_title(*runs[side]), note.text()));
      } else if (side == 0) {
        lines.push_back(note.text());
      }
    }
  }
  return lines;
}

// Of the clauses that are not empty.
std::string sentence_of(std::vector<std::string> clauses, std::string_view separator) {
  std::erase(clauses, "");
  if (clauses.empty()) return "";
  clauses[0][0] = static_cast<char>(std::toupper(clauses[0][0]));
  return fmt::format("{}.", fmt::join(clauses, separator));
}

}  // namespace

Verdict judge(const std::vector<const Metrics*>& runs, std::span<const Expectation> expectations,
              std::span<const TrafficClass> classes) {
  Verdict verdict{.warnings = warnings_of(runs)};
  for (const Metrics* run : runs) {
    if (!run->failure().empty()) {
      verdict.problems.push_back(fmt::format("{}: {}", backend_title(*run), run->failure()));
    }
  }
  if (!verdict.problems.empty()) {
    verdict.status = ExitStatus::run_failed;
    verdict.sentence = "The run failed." + describe_speed(*runs[0]);
    return verdict;
  }
  if (runs[0]->is_partial()) {
    verdict.status = ExitStatus::run_failed;
    verdict.sentence =
        describe_interruption(*runs[0], !expectations.empty()) + describe_speed(*runs[0]);
    return verdict;
  }

  if (runs.size() == 2) check_agreement(*runs[0], *runs[1], verdict.problems);
  const size_t disagreements = verdict.problems.size();
  for (const Metrics* run : runs) check_expectations(*run, expectations, verdict.problems);
  const bool is_as_expected = verdict.problems.size() == disagreements;
  if (!verdict.problems.empty()) verdict.status = ExitStatus::check_failed;

  const std::string bad_news =
      sentence_of({disagreements == 0 ? "" : "simulation and lab disagree",
                   is_as_expected ? "" : "an expectation was not met", describe_silence(runs),
                   describe_stop(runs), describe_misses(runs, classes)},
                  "; ");
  const std::string good_news =
      sentence_of({is_compared_pair(runs) && disagreements == 0 ? "simulation and lab agree" : "",
                   expectations.empty() || !is_as_expected ? "" : "every expectation is met"},
                  ", and ");
  verdict.has_caveat = !bad_news.empty();
  std::vector sentences{bad_news, sentence_of({describe_outcome(runs)}, ""), good_news};
  // What a pair is asked is whether its sides agree.
  if (runs.size() == 2) std::swap(sentences[1], sentences[2]);
  std::erase(sentences, "");
  verdict.sentence = fmt::format("{}{}", fmt::join(sentences, " "), describe_speed(*runs[0]));
  return verdict;
}

Verdict judge(const std::vector<const Metrics*>& runs, const Scenario& scenario) {
  Verdict verdict = judge(runs, scenario.expectations, scenario.policy.classes);
  verdict.sentence += describe_error_against_log(*runs[0], scenario.workloads);
  return verdict;
}

void add_missing_lab(Verdict& verdict, const std::string& why) {
  verdict.sentence.insert(0, "The lab gave no result, so nothing was compared. ");
  verdict.problems.push_back(why);
  verdict.has_caveat = true;
}

}  // namespace weir::experiments
