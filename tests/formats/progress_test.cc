#include <gtest/gtest.h>

#include "weir/formats/progress_line.h"
#include "weir/formats/time_left.h"

namespace weir::test {
namespace {

using formats::Seconds;

TEST(TimeLeft, AtASteadyPaceItIsExactAndLeavesOutTheSettingUp) {
  formats::TimeLeft left;
  left.note(Seconds(50), 0);
  EXPECT_EQ(left.in_words(), "");
  for (int second = 1; second <= 60; ++second) left.note(Seconds(50 + second), second / 240.0);
  EXPECT_NEAR(left.estimate().value_or(Seconds()).count(), 180, 1e-6);
  EXPECT_EQ(left.in_words(), ", about 3 min left");
}

TEST(TimeLeft, WorkThatComesInBurstsDoesNotMakeItSwing) {
  formats::TimeLeft left;
  for (int second = 0; second < 500; ++second) {
    const int bursts = second / 10;
    left.note(Seconds(second), bursts / 100.0);
    if (second < 100) continue;
    EXPECT_NEAR(left.estimate().value_or(Seconds()).count() / (1000 - second), 1, 0.15) << second;
  }
}

TEST(TimeLeft, ItFollowsAChangeOfPace) {
  formats::TimeLeft left;
  for (int second = 0; second <= 10; ++second) left.note(Seconds(second), second / 20.0);
  for (int second = 1; second <= 400; ++second)
    left.note(Seconds(10 + second), 0.5 + second / 2000.0);
  EXPECT_NEAR(left.estimate().value_or(Seconds()).count(), 600, 60);  // the mean pace gives 176
}

TEST(ProgressInALog, ADayOfItIsAFewHundredLines) {
  int lines = 0;
  for (Seconds now{}, last{}; now < Seconds(86400); now += Seconds(1)) {
    if (!formats::is_progress_due(now, last, false)) continue;
    last = now;
    ++lines;
  }
  EXPECT_GT(lines, 250);
  EXPECT_LT(lines, 400);
}

TEST(ProgressInALog, ASweepReadsTheLastShare) {
  EXPECT_EQ(formats::share_done_in("simulation setting up (2.0 s)"), std::nullopt);
  EXPECT_EQ(formats::share_done_in("simulation  2.0% at 1ms (2.0 s)\n"
                                   "simulation 12.5% at 6ms, about 28 s left (4.0 s)"),
            0.125);
}

}  // namespace
}  // namespace weir::test
