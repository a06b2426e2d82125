// Against public logs of nccl-tests, which are not part of the project.
#include <gtest/gtest.h>

#include <filesystem>

#include "support/scenarios.h"
#include "weir/benchmarks/clusters.h"
#include "weir/experiments/calibration/fit.h"
#include "weir/experiments/calibration/points.h"
#include "weir/experiments/statistics.h"

namespace weir::test {
namespace {

class RealClusters : public ::testing::Test {
 protected:
  static constexpr double kHops = 4e6;

  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is absent";
  }

  bench::Cluster cluster(const char* name_and_rate) const {
    return bench::Cluster::read((folder_ / name_and_rate).string());
  }

  static std::vector<double> errors_from(Bytes least, const formats::nccl::Measurements& logs,
                                         const Calibration& calibration) {
    std::vector<experiments::Point> points = experiments::plan_points(logs.tests, calibration);
    std::erase_if(points, [&](const experiments::Point& point) { return point.call.size < least; });
    experiments::simulate_points(points, calibration, kHops);
    return experiments::errors_of(points, calibration);
  }

 private:
  std::filesystem::path folder_ = source_path("../shared/hardware/nccl");
};

TEST_F(RealClusters, TheDefaultIsWithinAFifthInTheMedian) {
  std::vector<double> errors;
  for (const char* name : {"hgx-h100-ib=400G", "snellius=200G", "h100-10node=400G",
                           "oci-a100-roce=200G", "moc=400G"}) {
    const std::vector<double> own =
        errors_from(0_B, cluster(name).all, calibration_presets().front().calibration);
    errors.insert(errors.end(), own.begin(), own.end());
  }
  EXPECT_GT(errors.size(), 400);
  EXPECT_LE(experiments::quantile_of(errors, 0.5), 0.20);
}

TEST_F(RealClusters, AFitToTwoHostsPredictsFour) {
  const bench::Cluster hgx = cluster("hgx-h100-ib=400G");
  const Calibration fitted =
      experiments::fit_calibration(hgx.logs.at(0).measurements, kHops).calibration;
  EXPECT_LE(fitted.fitted.value().median_error, 0.05);
  const formats::nccl::Measurements& four = hgx.logs.at(1).measurements;
  ASSERT_EQ(four.tests.at(0).hosts, 4);
  EXPECT_LE(experiments::quantile_of(errors_from(0_B, four, fitted), 0.5), 0.12);
  EXPECT_LE(experiments::quantile_of(errors_from(64_MiB, four, fitted), 0.5), 0.10);
}

}  // namespace
}  // namespace weir::test
