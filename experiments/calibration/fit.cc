#include "weir/experiments/calibration/fit.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "weir/core/error.h"
#include "weir/experiments/calibration/cost_search.h"
#include "weir/experiments/statistics.h"
#include "weir/formats/keys/calibration.h"

namespace weir::experiments {
namespace {

using formats::nccl::MeasuredTest;
using formats::nccl::Measurements;

// The mean error that it has to save to differ from the preset in each of these.
constexpr double kPriceOfCpu = 0.002;
constexpr double kPriceOfLl128 = 0.01;
// Servers of four GPUs seldom have an NVSwitch, and larger ones seldom lack it.
constexpr double kPriceOfNvlsInFour = 0.005;
constexpr double kPriceOfNvls = 0.03;
constexpr int kRefits = 2;

Time time_of(double microseconds) { return (1_us).scaled(microseconds); }

bool runs_the_same(const std::vector<Point>& a, const std::vector<Point>& b) {
  return std::ranges::equal(a, b, [](const Point& x, const Point& y) {
    return x.call.kind == y.call.kind && x.call.method.protocol == y.call.method.protocol;
  });
}

FittedRange range_of(const Measurements& measurements, std::vector<double> errors) {
  const MeasuredTest& first = measurements.tests.front();
  FittedRange range{.collectives = {},
                    .rate = measurements.rate,
                    .smallest = first.times.begin()->first,
                    .largest = 0_B};
  for (const MeasuredTest& test : measurements.tests) {
    if (std::ranges::count(range.collectives, test.collective) == 0)
      range.collectives.push_back(test.collective);
    range.hosts = std::max(range.hosts, test.hosts);
    range.gpus_per_host = std::max(range.gpus_per_host, test.gpus_per_host);
    range.smallest = std::min(range.smallest, test.times.begin()->first);
    range.largest = std::max(range.largest, test.times.rbegin()->first);
  }
  range.median_error = quantile_of(std::move(errors), 0.5);
  return range;
}

std::vector<FittedParameter> parameters_of(const Calibration& fitted, const Calibration& preset,
                                           const std::vector<bool>& determined) {
  std::vector<FittedParameter> parameters;
  formats::keys::of<formats::keys::Costs>().for_each_cost([&](const auto& key, auto member) {
    parameters.push_back({key.name, key.help, key.values.write(fitted.*member),
                          key.values.write(preset.*member), determined[parameters.size()]});
  });
  return parameters;
}

}  // namespace

Calibration preset_for(const Measurements& measurements) {
  const Gpu gpu = measurements.gpu.value_or(Gpu::h100);
  const std::string_view name = gpu < Gpu::h100                       ? "a100"
                                : measurements.has_gpudirect == false ? "h100-no-gpudirect"
                                : measurements.has_nvls == false      ? "h100-no-nvswitch"
                                                                      : "h100";
  Calibration preset = with_gpu(
      std::ranges::find(calibration_presets(), name, &CalibrationPreset::name)->calibration, gpu);
  preset.has_nvls &= measurements.has_nvls != false;
  preset.has_ll128 &= measurements.has_gpudirect != false;
  return preset;
}

Calibration with_likeliest_features(const Measurements& measurements, const Calibration& preset) {
  const uint32_t gpus =
      std::ranges::max(measurements.tests, {}, &MeasuredTest::gpus_per_host).gpus_per_host;
  Calibration likeliest = preset;
  double least = INFINITY;
  std::vector<std::vector<Point>> tried;
  for (unsigned changes = 0; changes < 8; ++changes) {
    Calibration candidate = preset;
    double price = 0;
    if ((changes & 1U) != 0) {
      candidate.cpu = preset.cpu == Cpu::intel ? Cpu::amd : Cpu::intel;
      price += kPriceOfCpu;
    }
    if ((changes & 2U) != 0) {
      candidate.has_ll128 = false;
      price += kPriceOfLl128;
    }
    if ((changes & 4U) != 0) {
      if (measurements.has_nvls) break;
      candidate.has_nvls = false;
      price += gpus > 4 ? kPriceOfNvls : kPriceOfNvlsInFour;
    }
    std::vector<Point> points;
    try {
      points = plan_points(measurements.tests, candidate);
    } catch (const InputError&) {
      // A log whose settings ask for NVLS rules out a cluster without it.
      if (changes == 0) throw;
      continue;
    }
    if (std::ranges::any_of(tried, [&](const auto& other) { return runs_the_same(other, points); }))
      continue;
    CostSearch search(tried.emplace_back(std::move(points)), candidate);
    search.improve();
    if (search.loss() + price >= least) continue;
    least = search.loss() + price;
    likeliest = candidate;
  }
  return likeliest;
}

Fit fit_calibration(const Measurements& measurements, double work) {
  const Calibration preset = preset_for(measurements);
  std::vector<Point> before = plan_points(measurements.tests, preset);
  simulate_points(before, preset, work);

  const Calibration start = with_likeliest_features(measurements, preset);
  std::vector<Point> points = plan_points(measurements.tests, start);
  CostSearch search(points, start);
  search.improve();
  search.loosen();
  // Each round of packets corrects the closed form near the best costs so far.
  Calibration best;
  std::vector<Point> after;
  double least = INFINITY;
  for (int round = 0; round <= kRefits; ++round) {
    if (round > 0) search.improve();
    simulate_points(points, search.best(), work);
    if (search.loss() >= least) continue;
    least = search.loss();
    best = search.best();
    after = points;
  }

  Fit fit{best, {}, parameters_of(best, preset, search.find_determined())};
  fit.calibration.fitted = range_of(measurements, errors_of(after, best));
  for (size_t i = 0; i < after.size(); ++i) {
    const Point& point = after[i];
    if (i == 0 || point.test != after[i - 1].test) fit.tests.emplace_back();
    const Protocol protocol = point.call.method.protocol.value_or(Protocol::simple);
    fit.tests.back().push_back(
        {point.call.size, point.test->times.at(point.call.size), time_of(point.predicted(best)),
         time_of(before[i].predicted(preset)),
         fmt::format("{} {}", point.call.kind->algorithm, name_of(protocol)), point.is_simulated});
  }
  return fit;
}

}  // namespace weir::experiments
