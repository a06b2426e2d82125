#include "weir/experiments/evidence.h"

#include <gmock/gmock.h>

#include <random>

namespace weir::experiments {
namespace {

using Samples = std::vector<double>;

Finding finding_of(const char* metric, const Samples& base, const Samples& other) {
  return compare_means(figure_for(metric), base, other).finding;
}

TEST(Evidence, ARatiosIntervalCoversTheTruthAndNeverFallsByMoreThanAll) {
  constexpr int kTrials = 3000;
  std::mt19937 engine(1);
  std::lognormal_distribution<double> noise(0, 0.25);
  for (const Seeds seeds : {Seeds::shared, Seeds::disjoint}) {
    for (const int count : {2, 3, 10}) {
      int covered = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        Samples slow;
        Samples fast;
        for (int seed = 0; seed < count; ++seed) {
          const double luck = seeds == Seeds::shared ? noise(engine) : 1;
          slow.push_back(4000 * luck * noise(engine));
          fast.push_back(500 * luck * noise(engine));
        }
        const Change change = compare_means(figure_for("duration_us"), slow, fast, seeds).change;
        ASSERT_GT(change.low, -100);
        covered += change.low <= -87.5 && -87.5 <= change.high ? 1 : 0;
      }
      // Three standard errors below 95%. Welch's method errs on the safe side with few values.
      EXPECT_GE(covered, 0.938 * kTrials) << count;
      EXPECT_LE(covered, (seeds == Seeds::shared ? 0.962 : 0.985) * kTrials) << count;
    }
  }
}

TEST(Evidence, TheSameIsSaidOnlyWhenTheWholeIntervalIsSmall) {
  EXPECT_EQ(finding_of("duration_us", {1000, 1200, 900}, {1001, 1199, 900}), Finding::same);
  EXPECT_EQ(finding_of("duration_us", {1000, 1200, 900}, {1200, 900, 1000}),
            Finding::too_few_seeds);
  EXPECT_EQ(finding_of("duration_us", {3000, 7000}, {700, 700}), Finding::too_few_seeds);
  EXPECT_EQ(finding_of("duration_us", {1000}, {1000}), Finding::too_few_seeds);
  EXPECT_EQ(finding_of("fabric.drops", {0, 0, 0}, {0, 0, 0}), Finding::same);
  EXPECT_EQ(finding_of("fabric.drops", {0, 0, 0}, {0, 40, 0}), Finding::too_few_seeds);
  EXPECT_EQ(finding_of("duration_us", {1000, 1000}, {}), Finding::no_figure);
}

TEST(Evidence, ACertainChangeCountsOnlyIfItMatters) {
  EXPECT_EQ(finding_of("duration_us", {5000, 5000}, {5000.4, 5000.4}), Finding::same);
  EXPECT_EQ(finding_of("duration_us", {5000, 5000}, {5100, 5100}), Finding::higher);
  EXPECT_EQ(finding_of("flows.fct_us.p99", {0.05, 0.05}, {0.049, 0.049}), Finding::same);
  EXPECT_EQ(finding_of("fabric.queue_delay_p99_us", {0.002, 0.002}, {0, 0}), Finding::same);
  EXPECT_EQ(finding_of("fabric.queue_delay_p99_us", {20, 20}, {0, 0}), Finding::lower);
  EXPECT_EQ(finding_of("fabric.queue_peak_bytes", {4200, 4200}, {8400, 8400}), Finding::same);
  EXPECT_EQ(finding_of("fabric.pause_share", {0, 0}, {1e-5, 1e-5}), Finding::same);
  EXPECT_EQ(finding_of("fabric.drops", {0, 0}, {1, 1}), Finding::higher);
  EXPECT_EQ(finding_of("workloads.a.requests.within_target", {0.999, 0.999}, {0.992, 0.992}),
            Finding::lower);
}

TEST(Evidence, JudgesDoNotDisagreeOverWhatDoesNotMatter) {
  const RankAgreement agreement =
      compare_ranks(figure_for("duration_us"), {{1000, 1000}, {1000.1, 1000.1}, {2000, 2000}},
                    {{1000.1, 1000.1}, {1000, 1000}, {2000, 2000}});
  EXPECT_EQ(agreement.clear, 2);
  EXPECT_EQ(agreement.alike, 2);
}

}  // namespace
}  // namespace weir::experiments
