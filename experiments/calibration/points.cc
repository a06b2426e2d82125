#include "weir/experiments/calibration/points.h"

#include <algorithm>
#include <cmath>

#include "weir/formats/calibration_file.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/cores.h"
#include "weir/sim/simulate.h"

namespace weir::experiments {
namespace {

// A message costs the simulator about as much as this many hops of a packet.
constexpr double kHopsInStep = 4;

Scenario scenario_of(const formats::nccl::MeasuredTest& test, Bytes size, Calibration calibration) {
  calibration.fitted.reset();
  return formats::parse_scenario(test.scenario(size) + formats::calibration_section_of(calibration),
                                 test.where.text())
      .scenario;
}

double work_of(const Scenario& scenario, const Collective& collective) {
  const CollectiveCall& call = collective.call();
  const GroupShape& shape = call.shape;
  const double senders = call.kind->run == all_to_all ? shape.ranks : shape.hosts;
  const double packets =
      shape.hosts == 1 ? 0 : senders * call.bus_factor() * call.size.over(scenario.transport.mtu);
  const WorkloadGraph graph = collective.build();
  double runs = 0;
  for (const Step& step : graph.steps()) runs += step.count;
  return 2 * packets + kHopsInStep * runs;
}

bool runs_alike(const Point& a, const Point& b) {
  return a.test == b.test && a.call.kind == b.call.kind &&
         a.call.method.protocol == b.call.method.protocol;
}

}  // namespace

std::vector<Point> plan_points(std::span<const formats::nccl::MeasuredTest> tests,
                               const Calibration& calibration) {
  std::vector<Point> points;
  for (const formats::nccl::MeasuredTest& test : tests) {
    for (const auto& [size, time] : test.times) {
      const Scenario scenario = scenario_of(test, size, calibration);
      const auto& collective = dynamic_cast<const Collective&>(*scenario.workloads.front().pattern);
      const Bytes mtu = scenario.transport.mtu;
      const Framing& framing = scenario.transport.framing;
      const PathCosts path{scenario.topology.round_trip(scenario.topology.nics_of(0).front()),
                           mtu.over(framing.data_frame(mtu, false) + framing.gap)};
      points.push_back(
          {&test, to_us(time), collective.call(), path, work_of(scenario, collective)});
    }
  }
  return points;
}

void simulate_points(std::span<Point> points, const Calibration& calibration, double most_work) {
  std::vector<Point*> chosen;
  for (Point& point : points) {
    point.is_simulated = false;
    point.correction = 1;
    chosen.push_back(&point);
  }
  std::ranges::stable_sort(chosen, {}, &Point::work);
  double work = 0;
  chosen.erase(std::ranges::find_if(
                   chosen, [&](const Point* point) { return (work += point->work) > most_work; }),
               chosen.end());

  os::for_each_on_all_cores(chosen.size(), [&](size_t i) {
    Point& point = *chosen[chosen.size() - 1 - i];
    const Scenario scenario = scenario_of(*point.test, point.call.size, calibration);
    const std::optional<Time> time =
        sim::simulate_natively(scenario).result.workloads.front().completion;
    if (!time) return;
    point.correction = to_us(*time) / point.predicted(calibration);
    point.is_simulated = true;
  });

  const Point* known = nullptr;
  for (Point& point : points) {
    if (point.is_simulated) known = &point;
    if (point.is_simulated || known == nullptr || !runs_alike(point, *known)) continue;
    // The closed form is exact in the limit of large sizes, so the difference stays as it is.
    const double difference = known->predicted(calibration) * (1 - 1 / known->correction);
    point.correction = 1 + difference / point.predicted(calibration);
  }
}

std::vector<double> errors_of(std::span<const Point> points, const Calibration& calibration) {
  std::vector<double> errors;
  errors.reserve(points.size());
  for (const Point& point : points)
    errors.push_back(std::abs(point.predicted(calibration) / point.measured - 1));
  return errors;
}

}  // namespace weir::experiments
