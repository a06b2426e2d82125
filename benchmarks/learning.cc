#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/geometric_mean.h"
#include "weir/benchmarks/score_cells.h"
#include "weir/cli/study/trial_options.h"
#include "weir/experiments/tuning/static_search.h"

namespace weir::bench {
namespace {

using experiments::Overrides;
using experiments::Score;
using experiments::operator+;

constexpr std::string_view kSettled = "settled_iteration_us";
// A static policy has no need of the whole run to settle. These are in the default's iterations.
constexpr int64_t kIterationsOfSearch = 12;
constexpr int64_t kIterationsOfBest = 60;
constexpr size_t kSeedsOfSearch = 3;
// The places of Trials::Options::also.
constexpr size_t kMeanIteration = 0;
constexpr size_t kMarks = 1;
constexpr size_t kDuration = 2;

struct LearntJob {
  std::string name;
  Score usual;
  Score learnt;
  std::optional<experiments::Candidate> best{};
  std::string best_in_words{};
};

// Its placement has the model's own view of the flows, which no switch gives.
void add_best_static(LearntJob& job, const std::string& file, const Parsed& parsed, size_t seeds) {
  const auto lasting = [&](int64_t iterations) {
    return "stop=" + to_string(1_ms * (iterations * std::lround(job.usual.goal()) / 1000 + 1));
  };
  const Overrides promptly{"policy.controller.telemetry=model", "policy.controller.interval=1ms"};
  experiments::Trials trials(
      file, cli::overrides_of(parsed) + promptly + Overrides{lasting(kIterationsOfSearch)},
      cli::trial_settings(parsed, job.name));
  experiments::Candidate best =
      experiments::search_static(trials, std::min(seeds, kSeedsOfSearch), {}).front();
  best.score =
      trials.score({best.overrides + Overrides{lasting(kIterationsOfBest)}}, seeds).front();
  job.best_in_words = describe(trials.scenario(), best);
  job.best = std::move(best);
}

LearntJob learn(const std::string& file, const Parsed& parsed, size_t seeds) {
  const Scenario scenario = formats::load_scenario(file, cli::overrides_of(parsed)).scenario;
  if (!scenario.goal.ends_with(kSettled) || !scenario.policy.controller.learns()) {
    throw InputError(fmt::format(
        "{} needs a controller that learns, and `minimise: workloads.NAME.{}`", file, kSettled));
  }
  const std::string name = std::filesystem::path(file).stem();
  experiments::Trials::Options options = cli::trial_settings(parsed, name);
  options.also = {boost::replace_last_copy(scenario.goal, "settled_", ""), "fabric.ecn_marks",
                  "duration_us"};
  experiments::Trials trials(file, cli::overrides_of(parsed), options);
  const std::vector<Score> scores =
      trials.score({experiments::static_controller(scenario), {}}, seeds);
  for (const Score& score : scores) {
    if (!score.failure.empty()) throw RunError(fmt::format("{} failed: {}", name, score.failure));
  }
  LearntJob job{name, scores[0], scores[1]};
  if (!parsed.has("no-search")) add_best_static(job, file, parsed, seeds);
  return job;
}

std::string on_worst_seed(const Score& score, const Score& base) {
  double worst = 0;
  for (size_t seed = 0; seed < score.goals.size(); ++seed)
    worst = std::max(worst, score.goals[seed] / base.goals[seed]);
  return fmt::format("{:+.1f}%", 100 * (worst - 1));
}

Cells cells_of(const LearntJob& job) {
  const Score& learnt = job.learnt;
  // Against a run that began as it ended.
  const double lost_us =
      learnt.others[kDuration] * (1 - learnt.goal() / learnt.others[kMeanIteration]);
  Cells cells{job.name,
              absolute(job.usual, kSettled),
              relative(learnt, job.usual),
              on_worst_seed(learnt, job.usual),
              fmt::format("{} ms", std::lround(lost_us / 1000)),
              std::to_string(learnt.seeds_met)};
  if (job.best) {
    cells.insert(cells.end(),
                 {job.best_in_words + mark(job.best->score), relative(learnt, job.best->score),
                  on_worst_seed(learnt, job.best->score)});
  }
  return cells;
}

std::string mean_of_ratios(const std::vector<double>& ratios) {
  return fmt::format("{:+.1f}% over {}, and {:+.1f}% at worst", 100 * (geometric_mean(ratios) - 1),
                     ratios.size(), 100 * (std::ranges::max(ratios) - 1));
}

}  // namespace

ExitStatus learning_command(const Command& self, const Arguments& arguments) {
  po::options_description options = cli::trial_options(10);
  options.add_options()("no-search", "leave out the best static policy");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, -1);
  if (!parsed) return ExitStatus::done;
  const size_t seeds = cli::seed_count(*parsed);
  if (seeds < 2) throw InputError("one seed gives no confidence interval; use --seeds 2 or more");
  Cells titles{"Job",
               "Default",
               "Learnt, against that",
               "On the worst seed",
               "Lost while learning",
               "Seeds that meet the objective"};
  if (!parsed->has("no-search"))
    titles.insert(titles.end(), {"Best static", "Learnt, against that", "On the worst seed"});
  fmt::print("{}", header(titles));
  std::map<std::string, std::vector<double>> ratios;
  for (const std::string& file : parsed->files) {
    const LearntJob job = learn(file, *parsed, seeds);
    fmt::print("{}", row(cells_of(job)));
    std::fflush(stdout);
    ratios["the default, on all jobs"].push_back(job.learnt.goal() / job.usual.goal());
    if (job.usual.others[kMarks] > 0)
      ratios["the default, on the congested jobs"].push_back(job.learnt.goal() / job.usual.goal());
    if (job.best)
      ratios["the best static policy"].push_back(job.learnt.goal() / job.best->score.goal());
  }
  fmt::print("\nGeometric means of the settled iteration's time:\n");
  for (const auto& [base, each] : ratios)
    fmt::print("  against {}: {}\n", base, mean_of_ratios(each));
  return ExitStatus::done;
}

}  // namespace weir::bench
