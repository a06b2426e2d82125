// The errors of Weir's collectives against real clusters: docs/measurements/validation.md.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/program_options/value_semantic.hpp>
#include <chrono>

#include "weir/benchmarks/clusters.h"
#include "weir/benchmarks/commands.h"
#include "weir/experiments/calibration/fit.h"
#include "weir/experiments/calibration/points.h"
#include "weir/experiments/statistics.h"
#include "weir/formats/calibration_file.h"

namespace weir::bench {
namespace {

using experiments::Point;

// One row of a log, and how far off its prediction is.
struct Miss {
  std::string row;
  Bytes size;
  double error;
  bool is_simulated;
};
using Misses = std::vector<Miss>;

Misses misses_of(const formats::nccl::Measurements& logs, const Calibration& calibration,
                 double work) {
  std::vector<Point> points = experiments::plan_points(logs.tests, calibration);
  experiments::simulate_points(points, calibration, work);
  Misses misses;
  for (const Point& point : points) {
    misses.push_back({fmt::format("{}, {}", point.test->name, approximately(point.call.size)),
                      point.call.size, point.predicted(calibration) / point.measured - 1,
                      point.is_simulated});
  }
  return misses;
}

std::string quantile_between(const Misses& misses, double share, Bytes from = 0_B,
                             Bytes below = Bytes(INT64_MAX)) {
  std::vector<double> errors;
  for (const Miss& miss : misses) {
    if (miss.size >= from && miss.size < below) errors.push_back(std::abs(miss.error));
  }
  if (errors.empty()) return "";
  return fmt::format("{:.1f}%", 100 * experiments::quantile_of(errors, share));
}

// Logs round their sizes down to whole elements for each rank.
constexpr Bytes kMediumFrom = 65_KiB;
constexpr Bytes kLargeFrom = 63_MiB;

void print_heading(std::string_view title) {
  fmt::print("\n{}\n{:<34}{:>6}{:>9}{:>8}{:>9}{:>9}{:>9}{:>8}  {}\n", title, "", "rows", "packets",
             "median", "<=64KiB", "between", ">=64MiB", "p90", "worst");
}

void print_misses(std::string_view name, const Misses& misses) {
  if (misses.empty()) return;
  const Miss& worst =
      *std::ranges::max_element(misses, {}, [](const Miss& miss) { return std::abs(miss.error); });
  fmt::print("{:<34}{:>6}{:>9}{:>8}{:>9}{:>9}{:>9}{:>8}  {:+.0f}% in {}\n", name, misses.size(),
             std::ranges::count(misses, true, &Miss::is_simulated), quantile_between(misses, 0.5),
             quantile_between(misses, 0.5, 0_B, kMediumFrom),
             quantile_between(misses, 0.5, kMediumFrom, kLargeFrom),
             quantile_between(misses, 0.5, kLargeFrom), quantile_between(misses, 0.9),
             100 * worst.error, worst.row);
  std::fflush(stdout);
}

void append(Misses& all, const Misses& more) { all.insert(all.end(), more.begin(), more.end()); }

template <class Choose>
void print_uncalibrated(std::string_view title, const std::vector<Cluster>& clusters, double work,
                        Choose calibration_for) {
  print_heading(title);
  Misses all;
  for (const Cluster& cluster : clusters) {
    const Misses own = misses_of(cluster.all, calibration_for(cluster), work);
    print_misses(cluster.name, own);
    append(all, own);
  }
  print_misses("all", all);
}

// Fits each log alone, and predicts the cluster's other logs with the result.
void print_calibrated(const std::vector<Cluster>& clusters, double work) {
  print_heading("Calibrated with one log");
  Misses all_fitted;
  Misses all_others;
  for (const Cluster& cluster : clusters) {
    for (const Cluster::Log& log : cluster.logs) {
      const auto start = std::chrono::steady_clock::now();
      const experiments::Fit fit =
          experiments::fit_calibration(log.measurements, std::min(work, experiments::kUsualWork));
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      Misses fitted;
      Misses others;
      for (const Cluster::Log& any : cluster.logs) {
        append(&any == &log ? fitted : others,
               misses_of(any.measurements, fit.calibration,
                         work / static_cast<double>(&any == &log ? 1 : cluster.logs.size() - 1)));
      }
      print_misses(fmt::format("{}/{}, {:.0f} s", cluster.name, log.name, took.count()), fitted);
      print_misses("  the cluster's other logs", others);
      append(all_fitted, fitted);
      append(all_others, others);
    }
  }
  print_misses("all that were fitted", all_fitted);
  print_misses("all the others", all_others);
}

}  // namespace

ExitStatus hardware_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("hops", po::value<int>()->default_value(100)->value_name("N"),
                        "run this many million packet hops for each row of a table; the sizes "
                        "that do not fit in them are estimated")(
      "left-out", "choose the default again without each cluster, and print it with them all")(
      "calibrated", "fit each log, and predict the cluster's other logs with it");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 1000, "folder");
  if (!parsed) return ExitStatus::done;
  const double work = 1e6 * parsed->number("hops", 0, 1'000'000);
  std::vector<Cluster> clusters;
  for (const std::string& argument : parsed->files) clusters.push_back(Cluster::read(argument));

  const Calibration& usual = calibration_presets().front().calibration;
  if (parsed->has("calibrated")) {
    print_calibrated(clusters, work);
  } else if (parsed->has("left-out")) {
    const double fitting = std::min(work, experiments::kUsualWork);
    fmt::print("{}", formats::calibration_section_of(fit_default(clusters, nullptr, fitting)));
    print_uncalibrated(
        "The default, chosen without the cluster", clusters, work, [&](const Cluster& cluster) {
          return shapes_default(cluster) ? fit_default(clusters, &cluster, fitting) : usual;
        });
  } else {
    print_uncalibrated("The default", clusters, work, [&](const Cluster&) { return usual; });
    print_uncalibrated("The preset that an import chooses", clusters, work,
                       [](const Cluster& cluster) { return experiments::preset_for(cluster.all); });
  }
  return ExitStatus::done;
}

}  // namespace weir::bench
