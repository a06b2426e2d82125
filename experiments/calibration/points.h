#pragma once

#include <span>
#include <vector>

#include "weir/experiments/calibration/estimate.h"
#include "weir/formats/import/nccl_measurements.h"

namespace weir::experiments {

// One row of a log, as Weir would run it.
struct Point {
  // In microseconds.
  double predicted(const Calibration& calibration) const {
    return correction * estimate_time(call, calibration, path);
  }

  const formats::nccl::MeasuredTest* test;
  double measured;
  CollectiveCall call;
  PathCosts path;
  double work;  // of simulating it, in packet hops
  double weight = 1;
  // The packets' time over the estimate, when last they were run.
  double correction = 1;
  bool is_simulated = false;
};

// In the order of the tests and their sizes. Only `gpu`, `cpu`, `has_nvls` and `has_ll128` matter.
std::vector<Point> plan_points(std::span<const formats::nccl::MeasuredTest> tests,
                               const Calibration& calibration);

// Runs the packets of the cheapest points, up to so much work in all, and sets every correction.
// Each other point takes after the largest of its kind that ran.
void simulate_points(std::span<Point> points, const Calibration& calibration, double most_work);

// The size of each point's error, as a share of what was measured.
std::vector<double> errors_of(std::span<const Point> points, const Calibration& calibration);

}  // namespace weir::experiments
