#include "weir/experiments/calibration/cost_search.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include <utility>
#include "weir/core/random.h"
#include "weir/experiments/statistics.h"
#include "weir/formats/keys/calibration.h"

namespace weir::experiments {
namespace {

// Two runs of one job differ by about this much. Smaller errors count as their squares.
constexpr double kNoise = 0.02;
// The mean error that a cost has to save to be doubled or halved. Those of a GPU's own silicon are
// much the same in every cluster, and those of hosts and NICs are not.
constexpr double kPriceForGpu = 0.02;
constexpr double kPriceForHost = 0.007;
constexpr double kFarthest = 100;  // times the preset, either way
constexpr double kFinestStep = 0.002;
constexpr size_t kNoCost = SIZE_MAX;
constexpr int kMostSweeps = 60;
constexpr int kRestarts = 6;

const formats::keys::Costs& cost_keys() { return formats::keys::of<formats::keys::Costs>(); }

template <class T>
double number_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return static_cast<double>(value.count());
  }
}

double three_digits(double value) {
  const double exponent = std::floor(std::log10(value)) - 2;
  const double scale = std::pow(10, std::abs(exponent));
  return exponent < 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

}  // namespace

CostSearch::CostSearch(std::span<const Point> points, const Calibration& preset)
    : points_(points), preset_(preset) {
  cost_keys().for_each_cost([&](const auto& key, auto member) {
    const double usual = number_of(preset.*member);
    least_.push_back(std::log(std::max(1 / kFarthest, number_of(key.values.least) / usual)));
    most_.push_back(std::log(std::min(kFarthest, number_of(key.values.most) / usual)));
    logs_.push_back(0);
    const formats::keys::Costs& all = cost_keys();
    const bool is_hosts = std::ranges::count(
                              std::initializer_list<const formats::keys::Row*>{
                                  &all.launch, &all.enqueue, &all.post, &all.proxy, &all.flush,
                                  &all.ll_proxy_rate, &all.nic_efficiency},
                              &key) != 0;
    prices_.push_back(is_hosts ? kPriceForHost : kPriceForGpu);
  });
}

void CostSearch::hold(std::string_view key) {
  size_t cost = 0;
  cost_keys().for_each_cost([&](const auto& row, auto /*member*/) {
    if (row.name == key) least_[cost] = most_[cost] = 0;
    ++cost;
  });
}

Calibration CostSearch::calibration_at(const Logs& logs, bool is_rounded) const {
  Calibration out = preset_;
  size_t next = 0;
  cost_keys().for_each_cost([&](const auto& key, auto member) {
    using Cost = decltype(key.values.most);
    const double log = logs[next++];
    if (log == 0) return;
    double value = number_of(out.*member) * std::exp(log);
    if (is_rounded) value = three_digits(value);
    if constexpr (std::is_floating_point_v<Cost>) {
      out.*member = std::clamp(value, key.values.least, key.values.most);
    } else {
      out.*member = std::clamp(Cost(std::llround(value)), key.values.least, key.values.most);
    }
  });
  return out;
}

Calibration CostSearch::best() const { return calibration_at(logs_, true); }

double CostSearch::misfit(const Logs& logs) const {
  const Calibration calibration = calibration_at(logs, false);
  double sum = 0;
  double weights = 0;
  for (const Point& point : points_) {
    const double error = std::log(point.predicted(calibration) / point.measured);
    sum += point.weight * (std::sqrt(error * error + kNoise * kNoise) - kNoise);
    weights += point.weight;
  }
  return sum / weights;
}

// Each further doubling costs more, so that no one cost takes the blame for all that is left.
double CostSearch::distance(const Logs& logs) const {
  double sum = 0;
  for (size_t cost = 0; cost < logs.size(); ++cost) {
    const double doublings = std::abs(logs[cost]) / std::log(2);
    sum += prices_[cost] * doublings * (1 + doublings) / 2;
  }
  return sum;
}

void CostSearch::descend(Logs& logs, double step, double least_step, size_t fixed) const {
  double best = misfit(logs) + distance(logs);
  // A step that would cross the preset stops at it.
  const auto moved = [&](size_t cost, double by) {
    const double to = std::clamp(logs[cost] + by, least_[cost], most_[cost]);
    return to * logs[cost] < 0 ? 0 : to;
  };
  const auto attempt = [&](size_t a, double a_by, size_t b, double b_by) {
    if (a == fixed || b == fixed) return false;
    Logs trial = logs;
    trial[b] = moved(b, b_by);
    trial[a] = moved(a, a_by);
    const double loss = misfit(trial) + distance(trial);
    if (loss >= best - 1e-6) return false;
    best = loss;
    logs = std::move(trial);
    return true;
  };
  for (int sweep = 0; sweep < kMostSweeps && step >= least_step; ++sweep) {
    bool has_moved = false;
    for (size_t a = 0; a < logs.size(); ++a)
      has_moved |= attempt(a, step, a, step) || attempt(a, -step, a, -step);
    for (size_t a = 0; a < logs.size() && !has_moved; ++a) {
      for (size_t b = 0; b < a; ++b) {
        for (const double by : {step, -step})
          has_moved |= attempt(a, by, b, -by) || attempt(a, by, b, by);
      }
    }
    if (!has_moved) step /= 2;
  }
}

// A rate shows only where it is the lowest limit, so the loss has plateaus and several hollows.
void CostSearch::search_widely() {
  descend(logs_, 1, 0.05, kNoCost);
  RandomStream draws(1, Draw::placement, 0);
  for (int restart = 0; restart < kRestarts; ++restart) {
    Logs other = logs_;
    for (size_t cost = 0; cost < other.size(); ++cost)
      other[cost] = std::clamp(other[cost] / 2 + draws.uniform() - 0.5, least_[cost], most_[cost]);
    descend(other, 0.5, 0.05, kNoCost);
    if (misfit(other) + distance(other) < loss()) logs_ = other;
  }
}

void CostSearch::improve() {
  if (!std::exchange(has_searched_, true)) search_widely();
  descend(logs_, 0.125, kFinestStep, kNoCost);
}

void CostSearch::loosen() {
  constexpr double kGoodFit = 1.5 * kNoise;
  constexpr int kMostDiscounts = 4;
  for (int i = 0; i < kMostDiscounts && quantile_of(errors_of(points_, best()), 0.5) > kGoodFit;
       ++i) {
    for (double& price : prices_) price /= 2;
    search_widely();
    descend(logs_, 0.125, kFinestStep, kNoCost);
  }
}

std::vector<bool> CostSearch::find_determined() const {
  const double fitted = misfit(logs_);
  const double worse = fitted + std::max(kPriceForHost / 2, fitted / 20);
  const auto is_ruled_out = [&](size_t cost, double factor) {
    Logs logs = logs_;
    logs[cost] += std::log(factor);
    if (logs[cost] > most_[cost]) return true;
    if (misfit(logs) < worse) return false;
    descend(logs, 0.5, 0.03, cost);
    return misfit(logs) >= worse;
  };
  std::vector<bool> determined;
  determined.reserve(logs_.size());
  for (size_t cost = 0; cost < logs_.size(); ++cost)
    determined.push_back(is_ruled_out(cost, 1.5) && is_ruled_out(cost, 1 / 1.5));
  return determined;
}

}  // namespace weir::experiments
