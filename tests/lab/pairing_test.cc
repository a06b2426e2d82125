#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

class Pairing : public LabTest {
 protected:
  void expect_the_same_results(const std::string& yaml, const Arguments& extra = {}) {
    const Outcome outcome = run({"run"}, yaml, extra);
    ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    EXPECT_EQ(shell("for file in result.json flows.csv ports.csv queues.csv decisions.csv "
                    "flow_decisions.csv alarms.csv incidents.json; do "
                    "diff -I '\"backend\"' out/sim/$file out/lab/$file; done")
                  .output,
              "");
  }
};

TEST_F(Pairing, TheDemoShowsMarksCnpsPausesAndChangesOnBothSides) {
  const Outcome outcome = run({"run"}, shipped("demo"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab agree"));
  for (const char* side : {"out/sim", "out/lab"}) {
    for (const char* name : {"ecn_marks", "cnps", "pause_frames", "changes"}) {
      EXPECT_GT(figure(name, side), 0) << side << ' ' << name;
    }
    EXPECT_EQ(figure("drops", side), 0);
  }
  EXPECT_THAT(text_of(path("out/report.html")), HasSubstr("\"title\":\"lab\""));
}

// Lockstep and shared random streams leave no room for noise, so these ask for more than the
// bounds.
TEST_F(Pairing, FaultsAndReroutingPlayOutTheSame) {
  expect_the_same_results(text_of(source_path("tests/data/format-1/scenario.yaml")));
  EXPECT_GT(figure("fabric.drops_by_reason.link_loss", "out/lab"), 0);
}

TEST_F(Pairing, PausesBetweenSwitchesAndASecondClassPlayOutTheSame) {
  expect_the_same_results(R"(
topology: {kind: leaf-spine, leaves: 3, spines: 2, hosts_per_leaf: 2, rate: 400Gbps, uplink_rate: 200Gbps, buffer: 2MB, mtu: 9000}
policy:
  classes: [{name: bulk, cc: none}, {name: "lossy \"one\"", priority: 1, lossless: false, max_rate: 300Gbps}]
workloads:
  - {kind: incast, receiver: h0, size: 3MB}
  - {kind: incast, receiver: h0, size: 1000001B, class: "lossy \"one\""})");
  EXPECT_GT(figure("pause_frames", "out/lab"), 0);
  EXPECT_GT(figure("retransmissions", "out/lab"), 0);
}

TEST_F(Pairing, ATrainingJobOnAFatTreeWithEveryLabFaultPlaysOutTheSame) {
  expect_the_same_results(R"(
topology: {kind: fat-tree, k: 4, hosts_per_leaf: 1, buffer: 2MB, switch_latency: 300ns}
transport: {timeout: 500us}
policy: {watchdog: {detect: 100us}}
workloads:
  - {kind: training, jitter: 20%, iterations: 2, steps: [{compute: 20us}, {collective: all-to-all, size: 1MB}]}
  - {kind: incast, receiver: h1, senders: [h6], size: 2MB}
faults:
  - {kind: switch-down, switch: core0, at: 40us, duration: 100us, reroute_after: 10us}
  - {kind: crc-errors, link: [h2, leaf2], bit_error_rate: 1e-6}
  - {kind: slow-receiver, host: h1, drain: 25%}
  - {kind: pause-storm, host: h0, at: 30us, duration: 300us})");
  EXPECT_GT(figure("watchdog_storms", "out/lab"), 0);
}

TEST_F(Pairing, PlacementPacingAndAFailedLinkPlayOutTheSame) {
  expect_the_same_results(R"(
topology: {kind: fat-tree, k: 4}
transport: {timeout: 300us}
policy:
  controller: {kind: adaptive, interval: 50us, placement: on, pacing: on, tenants: [{name: a, hosts: h0-h7, share: 70%}]}
workloads: [{kind: all-reduce, placement: spread, size: 3MB}, {kind: incast, senders: [h2, h9], receiver: h5, size: 3MB}]
faults:
  - {kind: switch-down, switch: core1, at: 230us, duration: 400us, reroute_after: 200us}
  - {kind: bad-telemetry, switch: leaf3, missing: 30%})");
  EXPECT_THAT(text_of(path("out/lab/flow_decisions.csv")),
              ::testing::AllOf(HasSubstr("long flows want"), HasSubstr("is down"),
                               HasSubstr("limit: "), HasSubstr("resume: ")));
}

TEST_F(Pairing, AUsersTunerPlaysOutTheSame) {
  expect_the_same_results(kSmallIncast,
                          {"--set",
                           "policy.controller={kind: external, interval: 20us, reply_within: 10s, "
                           "objective: {queue_delay_p99: 20us}, command: [python3, " +
                               source_path("sdn-controller/examples/tuner.py").string() + "]}"});
  EXPECT_GT(figure("changes", "out/lab"), 0);
}

TEST_F(Pairing, HostsWithSeveralNicsPlayOutTheSame) {
  expect_the_same_results(R"(topology: {kind: rail-optimised, hosts: 2, rails: 2}
workloads: [{kind: all-reduce, size: 2MB}, {kind: all-to-all, size: 1MB}])");
}

TEST_F(Pairing, ALabThatStraysFromTheSimulationGivesStatus3) {
  const Outcome outcome =
      run({"run"}, kSmallIncast,
          {"--exec", "0us nsenter --net=$WEIR_NETNS/h0 tc filter delete dev eth0 ingress"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab disagree"));
}

TEST_F(Pairing, OneSeedGivesTheSameBytesThoughOvsStalls) {
  ASSERT_EQ(lab(shipped("demo")).status, 0);
  const std::string first = text_of(path("out/result.json"));
  const std::string stall =
      "1ms ovs=$(cat $OVS_RUNDIR/ovs-vswitchd.pid); setsid -f sh -c \"sleep 0.1; "
      "kill -STOP $ovs; sleep 0.2; kill -CONT $ovs\"; sleep 0.05";
  ASSERT_EQ(lab(shipped("demo"), {"--exec", stall}).status, 0);
  EXPECT_EQ(text_of(path("out/result.json")), first);
}

TEST_F(Pairing, TheLabMeetsTheClosedForms) {
  ASSERT_EQ(lab(kOneFlow, {"--set", "workloads.one.flows.0.size=40MB"}).status, 0);
  EXPECT_NEAR(figure("workloads.one.efficiency") / (4096 / 4178.0), 1, 0.005);
  ASSERT_EQ(
      lab("topology: {kind: star, hosts: 8}\nworkloads: [{kind: all-reduce, size: 8MB}]").status,
      0);
  EXPECT_GT(figure("workloads.all-reduce.efficiency"), 0.9);
}

class Agreement : public LabTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(Agreement, HoldsOnTheMeanOfTenSeeds) {
  const std::map<std::string, double> bounds{{"duration_us", 0.02},
                                             {"queue_peak_bytes", 0.10},
                                             {"ecn_marks", 0.15},
                                             {"pause_frames", 0.15}};
  std::map<std::string, double> sim;
  std::map<std::string, double> lab;
  for (int seed = 1; seed <= 10; ++seed) {
    const Outcome outcome = run({"run"}, shipped(GetParam()), {"--seed", std::to_string(seed)});
    ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    for (const auto& [name, bound] : bounds) {
      sim[name] += figure(name, "out/sim") / 10;
      lab[name] += figure(name, "out/lab") / 10;
    }
  }
  for (const auto& [name, bound] : bounds) {
    std::cout << name << ": simulation " << sim[name] << ", lab " << lab[name] << '\n';
    EXPECT_NEAR(lab[name], sim[name], sim[name] * bound) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Shipped, Agreement, ::testing::Values("demo", "incast", "incast-pfc-only"),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace weir::test
