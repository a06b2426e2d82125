#include "weir/sdn-controller/tuners/adaptive.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "weir/core/topology/shapes.h"

namespace weir::sdn {
namespace {

// The default objective allows 100 us, which is 1250 KB at 100G, and 1% of the time in pause.
class Adaptive : public ::testing::Test {
 protected:
  std::vector<Decision> observe(QueueSample sample, Time at = 100_us) {
    sample.port = topology.switch_ports()[0];
    sample.thresholds = thresholds;
    return tuner.decide({at, {sample}});
  }

  Topology topology = make_star(2, {});
  Policy policy;
  Thresholds thresholds = initial_thresholds(policy.classes[0], 100_Gbps);
  AdaptiveTuner tuner{topology, policy};
};

TEST_F(Adaptive, MarksEarlierWhenTheQueueOutlastsTheBound) {
  const Decision decision = observe({.depth = 1500_KB, .watermark = 1500_KB}).at(0);
  EXPECT_EQ(decision.after, (Thresholds{200_KB, 800_KB, 0.2, 0.125}));
  EXPECT_EQ(decision.at, 200_us);
  EXPECT_THAT(decision.reason, ::testing::HasSubstr("120 us, over the bound of 100 us"));
}

TEST_F(Adaptive, MarksLaterWhenThereIsDelayToSpare) {
  EXPECT_EQ(observe({.watermark = 500_KB, .marks = 3}).at(0).after.kmin, 500_KB);
}

TEST_F(Adaptive, DoesNotRaiseKmaxWithoutLimit) {
  thresholds.kmin = 0_B;
  thresholds.kmax = 2400_KB;
  EXPECT_TRUE(observe({.watermark = 100_KB, .marks = 3}).empty());
}

TEST_F(Adaptive, LeavesAHealthyOrDrainingQueueAlone) {
  EXPECT_TRUE(observe({.watermark = 100_KB}).empty());
  EXPECT_TRUE(observe({.depth = 900_KB, .watermark = 900_KB, .marks = 9}).empty());
  EXPECT_TRUE(observe({.depth = 10_KB, .watermark = 3_MB}).empty());
}

TEST_F(Adaptive, WaitsToSeeTheEffectOfAChange) {
  const QueueSample deep{.depth = 2_MB, .watermark = 2_MB};
  EXPECT_EQ(observe(deep, 100_us).size(), 1);
  EXPECT_EQ(observe(deep, 200_us).size(), 0);
  EXPECT_EQ(observe(deep, 300_us).size(), 1);
}

TEST_F(Adaptive, PausesLaterOnlyWhileThePoolHasRoom) {
  EXPECT_TRUE(observe({.pausing = 20_us, .pool_used = 0.6}).empty());
  thresholds = observe({.pausing = 20_us, .pool_used = 0.2}).at(0).after;
  EXPECT_EQ(thresholds.pfc_alpha, 0.25);
  EXPECT_EQ(observe({.pool_used = 0.9}, 1_ms).at(0).after.pfc_alpha, 0.125);
}

RC_GTEST_FIXTURE_PROP(Adaptive, NeverProposesInvalidThresholds, ()) {
  for (int round = 1; round <= 100; ++round) {
    const Bytes depth = 10_KB * *rc::gen::inRange(0, 400);
    const QueueSample sample{.depth = depth,
                             .watermark = depth,
                             .marks = *rc::gen::inRange<uint64_t>(0, 3),
                             .pausing = 1_us * *rc::gen::element(0, 50),
                             .pool_used = *rc::gen::element(0.1, 0.95)};
    for (const Decision& decision : observe(sample, 1_ms * round)) thresholds = decision.after;
    RC_ASSERT(!find_defect(thresholds).has_value());
    RC_ASSERT(thresholds.kmin > 0_B);
  }
}

}  // namespace
}  // namespace weir::sdn
