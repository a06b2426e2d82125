#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "controller/rounds.h"
#include "weir/sdn-controller/planner.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Tuners : public Rounds {
 protected:
  void configure(const Overrides& overrides) override {
    Rounds::configure(overrides);
    planner.emplace(scenario);
  }

  // Its change takes effect at once, for every port.
  std::vector<ThresholdChange> play(const Telemetry& telemetry) {
    const Plan plan = planner->decide(telemetry);
    for (const ThresholdChange& change : plan.thresholds) {
      if (change.outcome == Outcome::applied) thresholds = change.after;
    }
    return plan.thresholds;
  }

  // A queue that rate control holds just above its threshold, as that was a round ago.
  double settle(double overshoot, const std::string& name, bool new_flows = false) {
    double in_force = thresholds.kmax.over(1250_KB);
    for (QpId round = 0; round < 100; ++round) {
      Telemetry telemetry = next({busy(in_force - 0.02, in_force + overshoot, name)});
      telemetry.queues[0].marks = 100;
      telemetry.flows.push_back(
          {.id = new_flows ? round : 0, .path = {port("h1-leaf0"), port(name)}, .sent = 1_MB});
      in_force = thresholds.kmax.over(1250_KB);
      play(telemetry);
    }
    return thresholds.kmax.over(1250_KB);
  }

  std::optional<sdn::Planner> planner;
};

TEST_F(Tuners, AdaptiveTakesTheDepthThatTheOvershootLeaves) {
  EXPECT_NEAR(settle(0.1, "leaf0-h0"), 0.875, 0.07);
  EXPECT_EQ(thresholds.kmin, thresholds.kmax);
  configure({});
  EXPECT_NEAR(settle(0.6, "leaf0-h0"), 0.375, 0.07);
}

TEST_F(Tuners, AdaptiveLeavesRoomForNewFlows) {
  EXPECT_EQ(settle(0.05, "leaf0-spine0"), 0.5625);
  configure({});
  EXPECT_EQ(settle(0.05, "leaf0-h0", true), 0.5);
  EXPECT_EQ(thresholds.kmin, thresholds.kmax / 4);
  EXPECT_EQ(thresholds.pmax, 0.05);
}

TEST_F(Tuners, AdaptiveGivesTwoSteadyFlowsARamp) {
  for (int round = 0; round < 4; ++round) {
    Telemetry telemetry = next({busy(0.2, 0.4)});
    for (const QpId id : {0, 2})
      telemetry.flows.push_back(
          {.id = id, .path = {port("h1-leaf0"), port("leaf0-h0")}, .sent = 1_MB});
    play(telemetry);
  }
  EXPECT_EQ(thresholds.kmin, thresholds.kmax / 4);
  EXPECT_EQ(thresholds.pmax, 0.02);
}

TEST_F(Tuners, AdaptiveMarksEarlierWhenPacketsAreLateAndSaysWhy) {
  const ThresholdChange change = play(next({busy(0.2, 1.2)})).at(0);
  EXPECT_LT(change.after.kmax, 400_KB);
  EXPECT_EQ(change.at, 2_ms);
  EXPECT_THAT(change.reason,
              StartsWith(fmt::format(
                  "mark earlier: {} of {} packets waited over 100 us, so Kmax goes from {} to ",
                  change.seen.waited_over[kEdgeOfBound], change.seen.packets,
                  approximately(change.seen.thresholds.kmax))));
  EXPECT_EQ(change.seen.watermark, 1500_KB);
}

TEST_F(Tuners, AdaptiveSaysWhatIsWrongThoughNoPacketWasLate) {
  thresholds.kmax = 1600_KB;
  QueueSample early = busy(0.1, 0.4);
  early.marks = 10;
  EXPECT_THAT(play(next({early})).at(0).reason,
              StartsWith("mark earlier: a queue at Kmax takes 128 us to drain, which is over the "
                         "bound of 100 us, so Kmax goes from 1.6 MB to "));
}

TEST_F(Tuners, AdaptiveLeavesAloneAQueueThatDoesNotMarkOrThatItsPeerHoldsBack) {
  EXPECT_TRUE(play(next({busy(0, 0.2)})).empty());
  QueueSample held = busy(2, 3);
  held.paused = 750_us;
  EXPECT_TRUE(play(next({held})).empty());
}

TEST_F(Tuners, AdaptiveMovesAlphaInPowersOfTwoWhileThePoolHasRoom) {
  configure({"policy.classes.training.pfc.alpha=0.11"});
  const QueueSample pausing{.port = port("leaf0-h1"), .pausing = 200_us, .pool_used = 0.2};
  EXPECT_EQ(play(next({pausing})).at(0).after.pfc_alpha, 0.125);
  EXPECT_EQ(play(next({pausing})).at(0).after.pfc_alpha, 0.25);
  EXPECT_EQ(play(next({{.port = pausing.port, .pool_used = 0.9}})).at(0).after.pfc_alpha, 0.125);
}

TEST_F(Tuners, AdaptiveMarksEarlierForPausesThatAlphaCannotMend) {
  const ThresholdChange change =
      play(next({busy(0.1, 0.3), {.port = port("leaf0-h1"), .pausing = 200_us, .pool_used = 0.6}}))
          .at(0);
  EXPECT_EQ(change.seen.port, port("leaf0-h0"));
  EXPECT_LT(change.after.kmax, 400_KB);
  EXPECT_THAT(change.reason, HasSubstr("pause too much"));
}

TEST_F(Tuners, TheStepperMovesEveryPortUpOnMarksAndDownOnPauses) {
  configure({"policy.controller.kind=stepper"});
  const std::vector<ThresholdChange> up =
      play(next({busy(0.2, 0.4), busy(0, 0.1, "spine1-leaf1")}));
  ASSERT_EQ(up.size(), 2);
  const Bytes tenth = view->pool(up[0].seen.port) / 90;
  EXPECT_NEAR(up[0].after.kmin.count(), (400_KB + tenth).count(), 10);
  play(next({}));
  thresholds = up[0].after;
  const std::vector<ThresholdChange> down =
      play(next({{.port = port("leaf0-h0"), .pause_frames = 1}}));
  EXPECT_NEAR(down.at(0).after.kmin.count(), (400_KB + tenth / 2).count(), 10);
}

TEST_F(Tuners, FreeBufferFollowsThePausePoint) {
  configure({"policy.controller.kind=free-buffer"});
  const ThresholdChange change = play(next({{.port = port("leaf0-h0"), .pool_used = 0.5}})).at(0);
  EXPECT_NEAR(change.after.kmax.count(), view->pool(change.seen.port).count() / 32.0, 1);
  EXPECT_TRUE(play(next({{.port = port("leaf0-h0"), .pool_used = 0.52}})).empty());
}

RC_GTEST_FIXTURE_PROP(Tuners, NoneLeavesInvalidThresholdsOrTakesALongStep, ()) {
  configure({"policy.controller.kind=" +
                 *rc::gen::element<std::string>("adaptive", "stepper", "free-buffer"),
             "policy.controller.guards.rollback=off"});
  for (int round = 0; round < 30; ++round) {
    QueueSample sample = busy(0, 0.01 * *rc::gen::resize(100, rc::gen::inRange(1, 400)));
    sample.pausing = 1_us * *rc::gen::element(0, 500);
    sample.pause_frames = sample.pausing > Time() ? 1 : 0;
    sample.pool_used = *rc::gen::element(0.1, 0.6, 1.0);
    const Thresholds before = thresholds;
    play(next({sample}));
    RC_ASSERT(!find_defect(thresholds).has_value());
    RC_ASSERT(thresholds.kmax <= before.kmax * 4 + 20_KB);
    RC_ASSERT(thresholds.kmax >= before.kmax / 4);
  }
}

}  // namespace
}  // namespace weir::test
