#include "weir/experiments/compare/comparison.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

namespace weir::experiments {
namespace {

// Made-up runs, whose true means are known.
struct Synthetic {
  static constexpr size_t kSeeds = 10;

  void add(double duration, double delay, double peak, double paused) {
    results.add(
        {"key", 1, RunStatus::ok, ""},
        formats::Metrics(
            fmt::format(
                R"({{"format": 1, "backend": "sim", "warnings": [], "workloads": [], "classes": [], "duration_us": {},
             "fabric": {{"queue_delay_p99_us": {}, "queue_peak_bytes": {}, "pause_share": {}}}}})",
                duration, delay, peak, paused),
            ""));
  }

  bool is_disjoint = false;
  bool is_paired = false;
  SweepResults results{
      "", {"", {{"policy", {"a", "b", "c"}}}, kSeeds, true, is_paired, is_disjoint, "duration_us"}};
};

TEST(Comparison, AllItsIntervalsCoverTheTruthTogetherAsOftenAsClaimed) {
  constexpr int kTrials = 1000;
  std::mt19937 engine(1);
  std::normal_distribution<double> noise;
  for (const bool is_disjoint : {false, true}) {
    int all_covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Synthetic made{is_disjoint};
      std::array<double, Synthetic::kSeeds> luck{};
      for (int policy = 0; policy < 3; ++policy) {
        if (policy == 0 || is_disjoint)
          std::ranges::generate(luck, [&] { return 20 * noise(engine); });
        // Only the duration truly differs, by 50 a policy; the later ones are noisier.
        const auto draw = [&] { return (1 + policy) * 5 * noise(engine); };
        for (const double shared : luck)
          made.add(1000 + 50 * policy + shared + draw(), 300 + shared + draw(), 900 + draw(),
                   0.5 + draw() / 1000);
      }
      bool covered = true;
      for (const Contrast& contrast : compare_policies(made.results).contrasts) {
        ASSERT_EQ(contrast.differences.size(), 4);
        for (const Difference& each : contrast.differences) {
          const double percent =
              each.figure.metric == "duration_us" ? 5 * static_cast<double>(contrast.setting) : 0;
          covered &= each.change.low <= percent && percent <= each.change.high;
        }
      }
      all_covered += covered ? 1 : 0;
    }
    std::cout << fmt::format("{}: {} of {}\n", is_disjoint ? "disjoint" : "same seeds", all_covered,
                             kTrials);
    // Three standard errors below 95%; and above, only the little that Bonferroni's bound gives
    // away.
    EXPECT_THAT(all_covered, testing::AllOf(testing::Ge(930), testing::Le(980)));
  }
}

TEST(Comparison, AVeryLargeRiseIsGivenAsAMultiple) {
  Synthetic made{false};
  for (const double duration : {1000, 1'500'000, 1'600'000}) {
    for (size_t seed = 0; seed < Synthetic::kSeeds; ++seed) made.add(duration, 1, 1, 0);
  }
  const Comparison comparison = compare_policies(made.results);
  EXPECT_EQ(contrast_rows(made.results.design(), comparison.contrasts[0])[1][3], "1500x");
  EXPECT_EQ(contrast_rows(made.results.design(), comparison.contrasts[1])[1][3], "1600x");
  EXPECT_THAT(comparison.verdict.sentence, testing::HasSubstr("is 1500 times as high"));
}

TEST(Comparison, ALabThatRanksThemOtherwiseFailsTheCheck) {
  for (const bool is_reversed : {false, true}) {
    Synthetic made{false, true};
    for (int policy = 0; policy < 3; ++policy) {
      for (const int step : {100, is_reversed ? -100 : 110}) {
        for (size_t seed = 0; seed < Synthetic::kSeeds; ++seed)
          made.add(1000 + step * policy + static_cast<double>(seed * (1 + policy)), 1, 1, 0);
      }
    }
    const Verdict verdict = compare_policies(made.results).verdict;
    EXPECT_EQ(verdict.status, is_reversed ? ExitStatus::check_failed : ExitStatus::done);
    EXPECT_THAT(verdict.sentence, testing::HasSubstr(is_reversed ? "differently, in 3 of 3 pairs"
                                                                 : "ranks them the same"));
  }
}

}  // namespace
}  // namespace weir::experiments
