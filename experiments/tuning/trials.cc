#include "weir/experiments/tuning/trials.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/results/figure_name.h"
#include "weir/experiments/runs/executor.h"
#include "weir/experiments/wording.h"
#include "weir/formats/results/metrics.h"
#include "weir/formats/text/text.h"
#include "weir/os/files.h"

namespace weir::experiments {
namespace fs = std::filesystem;
namespace {

// So that a bound of no pauses at all still ranks the runs that have some.
constexpr double kLeastPauseBound = 1e-9;

std::string why_unscored(const formats::Metrics& run, const std::string& goal) {
  if (const std::optional<std::string> why = why_nothing_crossed(run))
    return "no frame crossed the fabric: " + *why;
  const std::vector<std::string> unfinished = unfinished_workloads(run);
  if (run.value(goal) && !is_cut_short(goal, unfinished)) return "";
  return unfinished.empty()
             ? "the run has no figure for " + goal
             : fmt::format("the run was stopped with {} unfinished, and so has no {}",
                           workloads_in_words(unfinished), goal);
}

}  // namespace

bool Score::beats(const Score& other) const {
  const auto rank = [](const Score& score) {
    return std::tuple(!score.failure.empty(), std::max({1.0, score.delay, score.pauses}),
                      score.goal());
  };
  return rank(*this) < rank(other);
}

Trials::Trials(fs::path file, Overrides common, Options options)
    : file_(std::move(file)),
      text_(formats::read_text_file(file_)),
      common_(std::move(common)),
      options_(std::move(options)),
      scenario_(load({}).scenario) {}

formats::LoadedScenario Trials::load(const Overrides& variant) const {
  return formats::parse_scenario(text_, file_, common_ + variant);
}

Trials::Run Trials::read(const RunRecord& record) const {
  if (record.result.empty()) throw RunError("a run gave no result: " + record.crash);
  const formats::Metrics metrics(record.result, "a run's result");
  Run run{metrics.value(scenario_.goal).value_or(0),
          metrics.value("fabric.drops"_figure).value(),
          {},
          metrics.failure(),
          metrics.value("share_skipped"_figure)};
  for (const std::string& name : options_.also)
    run.others.push_back(metrics.value(name).value_or(0));
  if (run.failure.empty()) run.failure = why_unscored(metrics, scenario_.goal);
  for (const TrafficClass& each : scenario_.policy.classes) {
    std::optional<double> delay =
        metrics.value("classes[].queue_delay_p99_us"_figure.of(each.name));
    if (delay) *delay /= to_us(each.bounds().queue_delay_p99);
    run.delay_and_pauses.emplace_back(
        delay, metrics.value("classes[].pause_share"_figure.of(each.name)).value() /
                   std::max(each.bounds().pause_share, kLeastPauseBound));
  }
  return run;
}

void Trials::run_all(const std::vector<Key>& keys) {
  std::multimap<std::string, Key> wanted;
  std::vector<RunRequest> orders;
  for (const Key& key : keys) {
    RunRequest order = RunSource(load(key.first), options_.engine)
                           .order(scenario_.seed + key.second, options_.in_lab);
    wanted.emplace(order.key, key);
    if (wanted.count(order.key) == 1) orders.push_back(std::move(order));
  }
  const os::TemporaryFolder folder("weir-");
  const RunStore store(folder.path(), false);
  const auto collect = [&](const std::string& name) {
    const Run run = read(store.read(name));
    for (auto [same, end] = wanted.equal_range(name); same != end; ++same)
      runs_[same->second] = run;
    if (options_.on_progress) options_.on_progress(runs_.size());
  };
  local_executor(options_.jobs)(store, std::move(orders), {.on_end = collect});
}

std::vector<double> Trials::shares_skipped() const {
  std::vector<double> shares;
  for (const auto& [key, run] : runs_) {
    if (run.share_skipped) shares.push_back(*run.share_skipped);
  }
  return shares;
}

std::vector<Score> Trials::score(const std::vector<Overrides>& variants, size_t seeds) {
  std::vector<Key> missing;
  for (const Overrides& variant : variants) {
    for (size_t seed = 0; seed < seeds; ++seed) {
      if (runs_.count({variant, seed}) == 0 && std::ranges::count(missing, Key(variant, seed)) == 0)
        missing.emplace_back(variant, seed);
    }
  }
  run_all(missing);

  std::vector<Score> scores;
  const auto count = static_cast<double>(seeds);
  for (const Overrides& variant : variants) {
    Score& score = scores.emplace_back();
    std::vector<std::vector<double>> delays(scenario_.policy.classes.size());
    std::vector<double> mean_pauses(delays.size());
    for (size_t seed = 0; seed < seeds; ++seed) {
      const Run& run = runs_.at({variant, seed});
      score.goals.push_back(run.goal);
      score.drops += run.drops / count;
      score.others.resize(run.others.size());
      for (size_t i = 0; i < run.others.size(); ++i) score.others[i] += run.others[i] / count;
      if (score.failure.empty()) score.failure = run.failure;
      bool met = run.failure.empty();
      for (size_t id = 0; id < delays.size(); ++id) {
        const auto [delay, pauses] = run.delay_and_pauses[id];
        if (delay) delays[id].push_back(*delay);
        mean_pauses[id] += pauses / count;
        met &= (!delay || *delay <= 1) && pauses <= 1;
      }
      score.seeds_met += met ? 1 : 0;
    }
    for (const std::vector<double>& own : delays) {
      if (!own.empty()) score.delay = std::max(score.delay, estimate(own).mean);
    }
    score.pauses = std::ranges::max(mean_pauses);
  }
  return scores;
}

}  // namespace weir::experiments
