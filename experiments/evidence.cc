#include "weir/experiments/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include "weir/core/results/figure_name.h"

namespace weir::experiments {
namespace {

constexpr double kShareThatMatters = 0.01;

// In the figure's unit. Near zero a share of the base would make much of a nanosecond, so each kind
// of figure also has a floor.
double least_that_matters(const Figure& figure, double base) {
  const std::string& metric = figure.metric;
  // 99% and 99.9% are far apart.
  if ("workloads[].requests.within_target"_figure.covers(metric)) return 0.001 * figure.scale;
  const auto is_either = [&](FigureName of_fabric, FigureName of_class) {
    return of_fabric.covers(metric) || of_class.covers(metric);
  };
  double floor = 0;
  if (is_either("fabric.queue_delay_p99_us"_figure, "classes[].queue_delay_p99_us"_figure)) {
    floor = 1;
  } else if (is_either("fabric.queue_peak_bytes"_figure, "classes[].queue_peak_bytes"_figure)) {
    floor = 10'000;  // a jumbo frame
  } else if (is_either("fabric.pause_share"_figure, "classes[].pause_share"_figure)) {
    floor = 0.001;
  } else if (has_unit(metric, FigureUnit::microseconds)) {
    floor = 0.1;
  }
  return std::max(kShareThatMatters * std::abs(base), floor * figure.scale);
}

Change change_of(std::span<const double> base, std::span<const double> other, Seeds seeds,
                 double risk) {
  const auto is_positive = [](double value) { return value > 0; };
  const auto difference = seeds == Seeds::shared ? paired_difference : unpaired_difference;
  if (!std::ranges::all_of(base, is_positive) || !std::ranges::all_of(other, is_positive)) {
    const auto [mean, margin] = difference(other, base, risk);
    return {mean, mean - margin, mean + margin, false};
  }
  // The delta method on the log scale: an error in the log of a mean is its relative error. So the
  // interval is a factor either side of the ratio, and never reaches -100%.
  const auto over_their_mean = [](std::span<const double> values) {
    std::vector<double> shares(values.begin(), values.end());
    const double mean = estimate(values).mean;
    for (double& share : shares) share /= mean;
    return shares;
  };
  const double ratio = estimate(other).mean / estimate(base).mean;
  const double factor =
      std::exp(difference(over_their_mean(other), over_their_mean(base), risk).margin);
  return {100 * (ratio - 1), 100 * (ratio / factor - 1), 100 * (ratio * factor - 1), true};
}

}  // namespace

std::vector<std::string> unfinished_workloads(const formats::Metrics& run) {
  std::vector<std::string> names;
  for (const formats::Metrics::Workload& workload : run.workloads()) {
    if (!run.value("workloads[].completion_us"_figure.of(workload.name)))
      names.push_back(workload.name);
  }
  return names;
}

bool is_cut_short(std::string_view metric, std::span<const std::string> unfinished) {
  static constexpr std::array kOfWhatEnded{"duration_us"_figure,
                                           "flows.fct_us"_figure,
                                           "flows.slowdown"_figure,
                                           "workloads[].fct_us"_figure,
                                           "workloads[].slowdown"_figure,
                                           "workloads[].iteration_us"_figure,
                                           "workloads[].compute_us"_figure,
                                           "workloads[].exposed_communication_us"_figure,
                                           "workloads[].per_iteration.compute_us"_figure,
                                           "workloads[].per_iteration.exposed_us"_figure,
                                           "workloads[].per_iteration.bubble_us"_figure,
                                           "workloads[].per_iteration.congestion_us"_figure,
                                           "workloads[].requests.latency_us"_figure,
                                           "workloads[].requests.within_target"_figure};
  return std::ranges::any_of(unfinished, [&](const std::string& workload) {
    return std::ranges::any_of(kOfWhatEnded,
                               [&](FigureName name) { return name.covers(metric, workload); });
  });
}

std::optional<std::string> why_nothing_crossed(const formats::Metrics& run) {
  if (run.workloads().empty() || run.value("fabric.data_packet_hops"_figure) != 0.0)
    return std::nullopt;
  if (!unfinished_workloads(run).empty()) return "the run ended before one was sent";
  return run.value("flows.started"_figure) == 0.0
             ? "the workloads send nothing"
             : "all the traffic stays inside a server, on its fast domain";
}

bool is_compared_pair(std::span<const formats::Metrics* const> runs) {
  return runs.size() == 2 && !(why_nothing_crossed(*runs[0]) && why_nothing_crossed(*runs[1]));
}

bool Change::is_alike_on_every_seed() const {
  return high - low <= 1e-9 * std::max(1.0, std::abs(value));
}

bool Difference::has_useful_interval() const {
  if (finding != Finding::too_few_seeds) return finding != Finding::no_figure;
  constexpr double kWidestFactor = 10;
  const double most = *base + change.high * (change.is_percent ? *base / 100 : 1);
  return most <= kWidestFactor * std::max(*base, *other);
}

Difference compare_means(const Figure& figure, std::span<const double> base,
                         std::span<const double> other, Seeds seeds, double risk) {
  Difference found{figure};
  if (!base.empty()) found.base = estimate(base).mean;
  if (!other.empty()) found.other = estimate(other).mean;
  if (!found.base || !found.other) return found;

  Change& change = found.change = change_of(base, other, seeds, risk);
  if (base.size() < 2) {
    change.low = change.is_percent ? -100 : -HUGE_VAL;
    change.high = HUGE_VAL;
  }
  const double least =
      least_that_matters(figure, *found.base) * (change.is_percent ? 100 / *found.base : 1);
  if (change.low >= -least && change.high <= least) {
    found.finding = Finding::same;
  } else if (change.high < 0 && change.value < -least) {
    found.finding = Finding::lower;
  } else if (change.low > 0 && change.value > least) {
    found.finding = Finding::higher;
  } else {
    found.finding = Finding::too_few_seeds;
  }
  return found;
}

RankAgreement compare_ranks(const Figure& figure, const std::vector<std::vector<double>>& first,
                            const std::vector<std::vector<double>>& second) {
  RankAgreement agreement;
  for (size_t a = 0; a < first.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const Difference one = compare_means(figure, first[b], first[a]);
      const Difference other = compare_means(figure, second[b], second[a]);
      if (one.sign() == 0 && other.sign() == 0) continue;
      ++agreement.clear;
      agreement.alike += one.change.value * other.change.value > 0 ? 1 : 0;
    }
  }
  return agreement;
}

}  // namespace weir::experiments
