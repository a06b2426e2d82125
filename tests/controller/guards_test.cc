#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "controller/rounds.h"
#include "weir/sdn-controller/guards/flow_guard.h"
#include "weir/sdn-controller/guards/threshold_guard.h"
#include "weir/sdn-controller/guards/write_order.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

class Guards : public Rounds {
 protected:
  void configure(const Overrides& overrides) override {
    Rounds::configure(overrides);
    alerts = {};
    guard.emplace(*view, alerts);
    flow_guard.emplace(*view, alerts);
  }

  std::vector<ThresholdChange> review(const QueueSample& sample,
                                      std::optional<Thresholds> proposed = {}) {
    const Telemetry telemetry = next({sample});
    std::vector<ThresholdChange> changes;
    if (proposed) changes.push_back({telemetry.queues[0], *proposed, "why"});
    guard->review(telemetry, changes);
    if (!changes.empty() && changes[0].outcome == Outcome::applied) thresholds = changes[0].after;
    return changes;
  }

  std::string objection_to(const Thresholds& proposed) {
    const ThresholdChange change = review(busy(0, 0.1), proposed).at(0);
    return change.outcome == Outcome::refused ? change.reason : "none";
  }

  Path path(const std::vector<std::string>& names) const {
    Path ports;
    for (const std::string& name : names) ports.push_back(port(name));
    return ports;
  }

  FlowChange review(FlowChange change, Telemetry telemetry = {}) {
    change.seen = {.destination = port("h2-leaf1"),
                   .path = path({"h0-leaf0", "leaf0-spine0", "spine0-leaf1", "leaf1-h2"})};
    telemetry.at = now += 1_ms;
    std::vector changes{change};
    flow_guard->review(telemetry, changes);
    return changes.at(0);
  }

  sdn::AlertTable alerts;
  std::optional<sdn::ThresholdGuard> guard;
  std::optional<sdn::FlowGuard> flow_guard;
};

RC_GTEST_PROP(WriteOrder, NoStateInBetweenHasKminAboveKmax, ()) {
  const auto any = [] {
    const Bytes kmin = 1_KB * *rc::gen::inRange(0, 2000);
    return Thresholds{kmin, kmin + 1_KB * *rc::gen::inRange(0, 5), *rc::gen::element(0.1, 1.0),
                      *rc::gen::element(0.5, 1.0)};
  };
  Thresholds state = any();
  const Thresholds after = any();
  for (const Thresholds& step : sdn::write_order(state, after)) {
    RC_ASSERT(step.kmin <= step.kmax);
    RC_ASSERT((step.kmin != state.kmin) + (step.kmax != state.kmax) + (step.pmax != state.pmax) +
                  (step.pfc_alpha != state.pfc_alpha) ==
              1);
    state = step;
  }
  RC_ASSERT(state == after);
}

TEST_F(Guards, InvalidThresholdsAreRefusedWithTheReason) {
  EXPECT_THAT(objection_to({2_MB, 1_MB, 0.2, 0.125}), HasSubstr("is above kmax"));
  EXPECT_THAT(objection_to({1_MB, 1_MB, 1.5, 0.125}), HasSubstr("probability"));
  EXPECT_THAT(objection_to({1_MB, 40_MB, 0.2, 0.125}), HasSubstr("pool"));
  EXPECT_THAT(objection_to({1_MB, 1_MB, 0.2, 0.3}), HasSubstr("powers of two"));
  EXPECT_TRUE(review(busy(0, 0.1), Thresholds{1_MB, 1_MB, 0.2, 0.3}).empty())
      << "it is logged once";
}

TEST_F(Guards, APortWithTooLittleHeadroomIsNotMadeToPauseEarlier) {
  configure({"policy.classes.training.pfc.headroom=5KB"});
  EXPECT_THAT(objection_to({400_KB, 400_KB, 0.2, 0.0625}), HasSubstr("headroom"));
  EXPECT_EQ(alerts.take_transitions().at(0).kind, Alert::Kind::headroom);
  EXPECT_EQ(objection_to({400_KB, 400_KB, 0.2, 0.25}), "none");
}

TEST_F(Guards, ALongStepIsShortened) {
  configure({"policy.controller.guards.max_step=2"});
  const ThresholdChange change = review(busy(0, 0.1), Thresholds{1_KB, 9_MB, 1, 8}).at(0);
  EXPECT_EQ(change.after, (Thresholds{200_KB, 800_KB, 0.4, 0.25}));
  EXPECT_THAT(change.reason, HasSubstr("shortened"));
}

TEST_F(Guards, NothingIsWrittenWhileAWriteIsUnderWay) {
  configure({"policy.controller.delay=3ms"});
  const Thresholds before = thresholds;
  ASSERT_EQ(review(busy(0, 0.1), Thresholds{500_KB, 500_KB, 0.2, 0.125}).size(), 1);
  thresholds = before;
  EXPECT_TRUE(review(busy(0, 0.1), Thresholds{600_KB, 600_KB, 0.2, 0.125}).empty());
  EXPECT_TRUE(alerts.take_transitions().empty());
}

TEST_F(Guards, AWriteThatDoesNotReadBackRaisesAnAlarmUntilOneDoes) {
  const Thresholds before = thresholds;
  const Thresholds wanted{500_KB, 500_KB, 0.2, 0.125};
  review(busy(0, 0.1), wanted);
  thresholds = before;
  review(busy(0, 0.1), wanted);
  EXPECT_THAT(
      alerts.take_transitions().at(0).text,
      HasSubstr("was set to 500 KB to 500 KB at 0.2, alpha 0.125, and reads back as 400 KB"));
  review(busy(0, 0.1));
  EXPECT_FALSE(alerts.take_transitions().at(0).raised);
}

TEST_F(Guards, AChangeThatMakesPacketsLateIsRolledBackAndNotTriedAgainAtOnce) {
  const Thresholds good = thresholds;
  const Thresholds deep{1500_KB, 1500_KB, 0.2, 0.125};
  review(busy(0.2, 0.4), deep);
  EXPECT_TRUE(review(busy(0.2, 0.4)).empty());
  EXPECT_TRUE(review(busy(1.1, 1.3)).empty());
  EXPECT_THAT(review(busy(1.1, 1.3)).at(0).reason, HasSubstr("roll back: packets ran late"));
  EXPECT_EQ(thresholds, good);
  EXPECT_THAT(objection_to(deep), HasSubstr("just rolled back"));
  for (int round = 0; round < 10; ++round) review(busy(0.2, 0.4));
  EXPECT_EQ(objection_to(deep), "none");
}

TEST_F(Guards, AChangeThatPassedItsTrialIsNotBlamedLater) {
  review(busy(0.2, 0.4), Thresholds{800_KB, 800_KB, 0.2, 0.125});
  for (int round = 0; round < 3; ++round) review(busy(0.5, 0.7));
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(review(busy(1.1, 1.3)).empty());
}

TEST_F(Guards, AChangeThatHalvesThroughputIsRolledBack) {
  review(busy(0.2, 0.4), Thresholds{100_KB, 100_KB, 0.2, 0.125});
  QueueSample starved = busy(0, 0.1);
  starved.sent = 4_MB;
  review(starved);
  review(starved);
  EXPECT_THAT(review(starved).at(0).reason, HasSubstr("throughput fell"));
}

TEST_F(Guards, AFlowMayTakeOnlyAShortestPathThatIsUp) {
  const Path other = path({"h0-leaf0", "leaf0-spine1", "spine1-leaf1", "leaf1-h2"});
  EXPECT_THAT(
      review({.path = path({"h0-leaf0", "leaf0-spine1", "spine0-leaf1", "leaf1-h2"})}).reason,
      HasSubstr("broken"));
  EXPECT_THAT(review({.path = path({"h0-leaf0", "leaf0-h1"})}).reason, HasSubstr("does not join"));
  EXPECT_THAT(review({.path = other}, {.down = {port("spine1-leaf1")}}).reason,
              HasSubstr("links that are up"));
  EXPECT_THAT(review({.limit = Rate(5)}).reason, HasSubstr("at least 1 Mb/s"));
  EXPECT_THAT(review({.path = other}, {.silent = {*scenario.topology.find_node("spine1")}}).reason,
              HasSubstr("no fresh sample"));
  EXPECT_EQ(review({.path = other}).outcome, Outcome::applied);
}

}  // namespace
}  // namespace weir::test
