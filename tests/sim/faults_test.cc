#include <cmath>

#include "sim/simulated.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

TEST(Faults, TrafficMovesOffAFailedLink) {
  uint64_t lost = 0;
  for (const std::string spine : {"spine0", "spine1"}) {
    const RunResult result =
        simulated(text_of(source_path("tests/data/format-1/scenario.yaml")),
                  {"faults=[{kind: link-down, at: 300us, reroute_after: 50us, link: [leaf1, " +
                   spine + "]}]"});
    lost += drops(result, DropReason::link_down);
    EXPECT_EQ(result.flows.completed, result.flows.started);
  }
  EXPECT_GT(lost, 0);
}

TEST(Faults, AHostThatIsCutOffIsAQueuePairErrorUnlessItsLinkComesBack) {
  const std::string cut = "faults=[{kind: link-down, link: [h0, sw0], at: 9us}]";
  const RunResult result = attempt(kOneFlow, {cut});
  EXPECT_THAT(result.failure, HasSubstr("from h1 to h0 in workload 'one' failed: no ACK"));
  EXPECT_THAT(result.failure, HasSubstr("no route"));
  EXPECT_EQ(result.queue_pair_errors, 1);
  EXPECT_FALSE(result.workloads[0].completion);
  EXPECT_GT(completion_us(simulated(kOneFlow, {cut, "faults.0.duration=30ms"})), 30'000);
}

TEST(Faults, AJobOnDualHomedHostsSurvivesTheFailureOfALeaf) {
  const RunResult healthy = simulated(shipped("leaf-failure"), {"faults=null"});
  const RunResult result = simulated(shipped("leaf-failure"));
  EXPECT_GT(drops(result, DropReason::link_down), 0);
  EXPECT_EQ(result.flows.payload, healthy.flows.payload);
  EXPECT_GT(completion_us(result), 1.5 * completion_us(healthy));
  const RunResult repaired = simulated(shipped("leaf-failure"), {"faults.0.duration=500us"});
  EXPECT_EQ(repaired.flows.payload, healthy.flows.payload);
  EXPECT_FALSE(attempt(shipped("leaf-failure"), {"topology.nics_per_host=1"}).valid());
}

TEST(Faults, ARunThatWaitedForNcclsTimeoutSaysSo) {
  const std::string yaml = R"(topology: {kind: star, hosts: 3}
workloads: [{name: job, kind: all-reduce, size: 4MB}]
faults: [{kind: link-down, link: [h1, sw0], at: 100us, duration: 1ms}])";
  EXPECT_THAT(simulated(yaml).warnings,
              ::testing::ElementsAre(HasSubstr("held up a collective for 4.29 s")));
  for (const char* setting : {"workloads.job.ib_timeout=7", "transport.timeout=2ms", "faults=null"})
    EXPECT_THAT(simulated(yaml, {setting}).warnings, ::testing::IsEmpty()) << setting;
}

TEST(Faults, CrcErrorsStrikeByTheBit) {
  const RunResult result =
      simulated(kOneFlow, {"workloads.one.flows.0.size=200MB",
                           "faults=[{kind: crc-errors, link: [h0, sw0], bit_error_rate: 1e-7}]"});
  const double expected =
      (48'829 + static_cast<double>(result.transport.retransmissions)) * 4158 * 8 * 1e-7;
  EXPECT_NEAR(drops(result, DropReason::crc_error), expected, 3 * std::sqrt(expected));
}

TEST(Faults, ASlowReceiverPausesItsSwitchDownToItsOwnRate) {
  const Overrides slow{"workloads.one.flows.0.size=20MB", "policy.classes.training.cc=none",
                       "faults=[{kind: slow-receiver, host: h0, drain: 25%}, "
                       "{kind: slow-receiver, host: h0, drain: 90%, duration: 10us}]"};
  const RunResult result = simulated(kOneFlow, slow);
  EXPECT_NEAR(efficiency(result), 0.25 * 4096 / 4178, 0.002);
  EXPECT_NEAR(result.fabric.pause_share, 0.75, 0.05);
  EXPECT_EQ(result.fabric.drops, 0);
}

TEST(Faults, LostPauseAndResumeFramesNeverWedgeALink) {
  const RunResult result =
      simulated(shipped("incast-pfc-only"),
                {"topology.buffer=2MB",
                 "faults=[{kind: loss, link: [h1, sw0], probability: 0.5, frames: pause}]"});
  EXPECT_GT(drops(result, DropReason::headroom_full), 0);
  EXPECT_EQ(result.flows.payload, 32_MB);
}

TEST(Faults, PausingPriority7AtAHostWithNoQueuePairBreaksNothing) {
  const Overrides setup{"topology.hosts=3", "policy.classes.training.priority=7"};
  Overrides storm = setup;
  storm.emplace_back("faults=[{kind: pause-storm, host: h2, at: 5us, duration: 20us}]");
  const RunResult result = simulated(kOneFlow, storm);
  EXPECT_EQ(result.fabric.pause_frames, 1);
  EXPECT_EQ(completion_us(result), completion_us(simulated(kOneFlow, setup)));
}

// h1 sends to the storming h0, and is paused; so its flow to h2 is the victim.
constexpr const char* kStorm = R"(topology: {kind: star, hosts: 3, buffer: 1MB}
transport: {timeout: 5ms}
workloads:
  - {name: direct, kind: flows, flows: [{src: h1, dst: h0, size: 2MB}]}
  - {name: victim, kind: flows, start: 500us, flows: [{src: h1, dst: h2, size: 4KB}]}
faults: [{kind: pause-storm, host: h0, duration: 20ms}])";

TEST(Watchdog, FreesTheVictimOfAStormAndRestoresTheQueueAfterIt) {
  EXPECT_GT(completion_us(simulated(kStorm), 1), 19'000);
  const RunResult dropping = simulated(kStorm, {"policy.watchdog={detect: 1ms, restore: 2ms}"});
  EXPECT_LT(completion_us(dropping, 1), 1000);
  EXPECT_GT(drops(dropping, DropReason::watchdog), 0);
  ASSERT_EQ(dropping.storms.size(), 1);
  EXPECT_NEAR(to_us(dropping.storms[0].detected), 1125, 125);
  EXPECT_NEAR(to_us(dropping.storms[0].restored), 22'125, 125);

  const RunResult forwarding =
      simulated(kStorm, {"policy.watchdog={detect: 1ms, action: forward}"});
  EXPECT_EQ(forwarding.fabric.drops, 0);
  EXPECT_LT(completion_us(forwarding), 2000);
  const RunResult alerting = simulated(kStorm, {"policy.watchdog={detect: 1ms, action: alert}"});
  EXPECT_EQ(alerting.storms.size(), 1);
  EXPECT_GT(completion_us(alerting, 1), 19'000);
}

TEST(Watchdog, LeavesOrdinaryCongestionAlone) {
  EXPECT_TRUE(
      simulated(shipped("checkpoint"), {"topology.buffer=1MB", "policy.watchdog={detect: 1ms}"})
          .storms.empty());
}

TEST(Stalls, AnEndlessStormIsTracedToItsHost) {
  const RunResult result =
      attempt(kStorm, {"faults=[{kind: pause-storm, host: h0}, "
                       "{kind: loss, link: [h2, sw0], probability: 1, at: 99s, duration: 1s}]"});
  EXPECT_LT(result.duration, 1_s);
  EXPECT_THAT(result.failure, HasSubstr("Waiting: h1 to h0 in workload 'direct'; h1 to h2"));
  EXPECT_THAT(result.failure,
              HasSubstr("h1 is paused by sw0, and sw0 is paused by h0: a pause storm from h0"));
}

TEST(Stalls, ADeadlockOutlastsTheLoopThatCausedItUntilTheWatchdogActs) {
  const RunResult stuck = attempt(shipped("pfc-deadlock"), {"policy.watchdog=off"});
  EXPECT_THAT(
      stuck.failure,
      HasSubstr("leaf0 is paused by spine0, and spine0 is paused by leaf0: a PFC deadlock"));
  const RunResult freed = simulated(shipped("pfc-deadlock"));
  EXPECT_FALSE(freed.storms.empty());
  EXPECT_EQ(freed.flows.payload, 16_MB);
}

}  // namespace
}  // namespace weir::test
