#include <gmock/gmock.h>

#include <csignal>
#include <deque>
#include <set>

#include "support/any_scenario.h"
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

TEST_F(Pairing, ACheckpointShowsMarksCnpsPausesAndChangesOnBothSides) {
  const Outcome outcome = run({"run"}, shipped("checkpoint"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab agree"));
  for (const char* side : {"out/sim", "out/lab"}) {
    for (const char* name : {"ecn_marks", "cnps", "pause_frames", "changes"}) {
      EXPECT_GT(figure(name, side), 0) << side << ' ' << name;
    }
    EXPECT_EQ(figure("drops", side), 0);
  }
  EXPECT_THAT(text_of(path("out/report.html")), HasSubstr("Simulation and lab agree"));
}

// Lockstep and shared random streams leave no room for noise, so these ask for more than the
// bounds.
TEST_F(Pairing, FaultsAndReroutingPlayOutTheSame) {
  expect_the_same_results(text_of(source_path("tests/data/format-1/scenario.yaml")),
                          {"--set", kShortTimeout});
  EXPECT_GT(figure("fabric.drops_by_reason.link_loss", "out/lab"), 0);
}

TEST_F(Pairing, PlanesAndGpusWithTwoNicsPlayOutTheSame) {
  const std::string yaml = R"(
topology:
  kind: custom
  hosts: 3
  switches: [red, blue]
  links: [[h0, red], [h0, blue], [h0, red], [h0, blue], [h1, red], [h1, blue], [h1, red], [h1, blue],
          [h2, red], [h2, blue], [h2, red], [h2, blue]]
workloads: [{kind: all-reduce, size: 1MB}]
faults: [{kind: link-down, link: [h1, blue], at: 10us}])";
  expect_the_same_results(yaml, {"--set", kShortTimeout});
  expect_the_same_results(yaml, {"--set", kShortTimeout, "--set", "topology.fast_domain={}",
                                 "--set", "topology.gpus_per_host=2"});
  EXPECT_GT(notes("out/lab")["counters"]["reduced_values_checked"], 0);
}

TEST_F(Pairing, AProgramOnUnequalServersRunsTheSame) { expect_the_same_results(kUnequalServers); }

TEST_F(Pairing, AStopEndsBothAtTheSameByte) {
  expect_the_same_results(kSmallIncast, {"--set", "stop=120us"});
  EXPECT_EQ(figure("duration_us", "out/lab"), 120);
  EXPECT_GT(figure("flows.delivered_bytes", "out/lab"), 1e6);
}

class RandomPairs : public Pairing, public ::testing::WithParamInterface<int> {};

TEST_P(RandomPairs, PlayOutTheSame) {
  Arguments extra;
  for (const std::string& setting : lab_setup(GetParam()))
    extra.insert(extra.end(), {"--set", setting});
  SCOPED_TRACE(::testing::PrintToString(extra));
  expect_the_same_results(kOneFlow, extra);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPairs, ::testing::Range(0, 12));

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

TEST_F(Pairing, NcclsAlgorithmsAndProtocolsPlayOutTheSameAndReduceTheirValues) {
  expect_the_same_results(R"(topology: {kind: rail-optimised, hosts: 3, rails: 3, spines: 1}
workloads:
  - {name: a, kind: all-reduce, size: 100001B, algorithm: tree, protocol: ll}
  - {name: b, kind: all-reduce, size: 100001B, algorithm: tree, protocol: ll128, queue_pairs: 2}
  - {name: c, kind: all-reduce, size: 100001B, algorithm: tree, protocol: simple}
  - {name: d, kind: all-reduce, size: 100001B, algorithm: ring, protocol: ll}
  - {name: e, kind: all-reduce, size: 100001B, algorithm: ring, protocol: ll128, pxn: off}
  - {kind: training, steps: [{collective: all-reduce, size: 100KB, algorithm: nvls}]}
  - {kind: all-to-all, size: 200KB, pxn: off})");
  EXPECT_EQ(notes("out/lab")["counters"]["reduced_values_checked"], 5 * 9 * 100'001);
}

TEST_F(Pairing, AVictimFlowPlaysOutTheSame) {
  expect_the_same_results(shipped("slow-receiver"));
  EXPECT_LT(figure("workloads.bystander.efficiency", "out/lab"), 0.5);
}

TEST_F(Pairing, ADeadlockAndItsWatchdogPlayOutTheSame) {
  expect_the_same_results(shipped("pfc-deadlock"));
  EXPECT_GT(figure("watchdog_storms", "out/lab"), 0);
}

TEST_F(Pairing, LinkPausesAndFeedbackOnAcksPlayOutTheSame) {
  expect_the_same_results(kSmallIncast, {"--pcap", "--set", "topology.buffer=4MB", "--set",
                                         "policy.flow_control=802.3x", "--set",
                                         "policy.classes.training.dcqcn={feedback: ack}"});
  EXPECT_GT(figure("pause_frames", "out/lab") * figure("ecn_marks", "out/lab"), 0);
  EXPECT_EQ(figure("cnps", "out/lab"), 0);
  EXPECT_NE(shell("for link in out/lab/pcap/*; do tshark -r $link -Y 'macc.opcode == 1 && "
                  "macc.pause_time == 65535'; done")
                .output,
            "");
}

// Two queue pairs from each sender, so that the limits on CNPs differ, and a queue that overflows.
TEST_F(Pairing, EachModelOfNicPlaysOutTheSame) {
  std::set<double> counts;
  for (const std::string model : {"connectx-3", "connectx-4-lx", "connectx-5", "e810"}) {
    SCOPED_TRACE(model);
    expect_the_same_results(R"(
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2}
transport: {timeout: 200us}
policy:
  classes:
    - name: training
      lossless: false
      dcqcn: {increase_period: 5us, byte_counter: 0}
      ecn: {kmin: 100KB, kmax: 200KB}
      pfc: {threshold: 250KB}
workloads: [{kind: incast, receiver: h0, size: 500KB}, {name: again, kind: incast, receiver: h0, size: 500KB}])",
                            {"--set", "nic=" + model});
    EXPECT_GT(figure("retransmissions", "out/lab"), 0);
    counts.insert(figure("cnps", "out/lab"));
  }
  EXPECT_EQ(counts.size(), 4);
}

TEST_F(Pairing, ParallelLinksAndAnyNamesPlayOutTheSame) {
  expect_the_same_results(R"(
topology:
  kind: custom
  hosts: [storage-server-1, gpu-a, gpu-b]
  switches: [top-of-rack-east, engine]
  links: [[storage-server-1, engine], [gpu-a, top-of-rack-east], [gpu-b, top-of-rack-east], [engine, top-of-rack-east], [engine, top-of-rack-east]]
workloads: [{kind: all-to-all, size: 2MB, queue_pairs: 4}])");
  EXPECT_THAT(text_of(path("out/lab/ports.csv")), HasSubstr("engine-top-of-rack-east.2,"));
}

TEST_F(Pairing, InferenceAndPoissonTrafficOnAChassisPlayOutTheSame) {
  expect_the_same_results(R"(
topology: {kind: chassis, cards: 2, hosts_per_card: 2}
policy: {classes: [{name: storage}, {name: serving, priority: 5, scheduling: strict}]}
workloads:
  - {kind: poisson, sizes: storage, load: 40%, duration: 500us}
  - {kind: inference, class: serving, servers: [h0], requests_per_second: 100000, duration: 500us, request: 4KB, reply: 64KB}
  - {kind: broadcast, size: 1MB})");
}

// Its CNPs go back by the addresses that a marked frame had, where the model's keep their first
// path.
TEST_F(Pairing, BondedNicsFailOverWithinTheBounds) {
  const Outcome outcome = run(
      {"run"}, shipped("leaf-failure"),
      {"--set", "workloads.job.size=4MB", "--set", "faults.0.at=100us", "--set", kShortTimeout});
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  EXPECT_GT(figure("fabric.drops_by_reason.link_down", "out/lab"), 0);
  EXPECT_EQ(notes("out/lab")["counters"]["reduced_values_checked"], 2 * 4'000'000 * 8);
}

TEST_F(Pairing, EveryDataPathPlaysOutTheSame) {
  for (const std::string engine : {"af-xdp", "socket"}) {
    for (const auto& [ports, mtu] :
         {std::pair("tap", "4096"), {"tap", "9000"}, {"af-xdp", "2048"}}) {
      SCOPED_TRACE(engine + " " + ports + " " + mtu);
      expect_the_same_results(kSmallIncast, {"--engine-io", engine, "--ovs-ports", ports, "--set",
                                             std::string("topology.mtu=") + mtu});
      const nlohmann::json run = notes("out/lab");
      EXPECT_EQ(run["lab"]["engine_io"], engine);
      EXPECT_EQ(run["lab"]["ovs_ports"], ports);
      const nlohmann::json& counters = run["counters"];
      const int frames = counters["ovs_frames"];
      EXPECT_GT(frames, 400);
      EXPECT_EQ(counters.contains("af_xdp_sent"), engine == "af-xdp");
      if (engine == "af-xdp") {
        EXPECT_GE(counters["af_xdp_sent"], frames);
      }
      EXPECT_GE(counters[engine == "af-xdp" ? "af_xdp_received" : "socket_received"], frames);
    }
  }
}

TEST_F(Pairing, SixtyFourHostsReduceTheirValues) {
  expect_the_same_results(R"(topology: {kind: leaf-spine, leaves: 8, spines: 2, hosts_per_leaf: 8}
workloads: [{kind: all-reduce, size: 1MiB}])");
  EXPECT_EQ(notes("out/lab")["counters"]["reduced_values_checked"], 64 << 20);
}

TEST_F(Pairing, AFaultInjectedWhileItRunsIsAsOneInTheScenario) {
  const std::string yaml = R"(topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2}
transport: {timeout: 100us}
workloads: [{name: job, kind: all-to-all, size: 4MB, queue_pairs: 2}])";
  ASSERT_EQ(run({"sim"}, yaml,
                {"--set",
                 "faults=[{kind: link-down, link: [leaf0, spine1], at: 50us, duration: 100us, "
                 "reroute_after: 10us}]"})
                .status,
            0);
  const std::string expected = text_of(path("out/flows.csv"));
  ASSERT_GT(figure("drops"), 0);
  const Outcome outcome =
      lab(yaml,
          {"--exec", "20us $WEIR lab fault link-down link=leaf0,spine1 at=30us reroute_after=10us",
           "--exec", "150us $WEIR lab fault clear"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(text_of(path("out/flows.csv")), expected);
  EXPECT_THAT(text_of(path("out/result.json")),
              HasSubstr("at 20 us this fault was added: {kind: link-down"));
  EXPECT_THAT(
      weir({"explain", path("out")}).output,
      ::testing::ContainsRegex("as it ran:\n  at 20 us this fault was added: .*\n  at 150 us "
                               "the injected faults were cleared\n"));
}

// Each injection lets go of those that are over. The first is still in force when the second comes.
TEST_F(Pairing, FaultsInjectedOneAfterAnotherAreAsThoseInTheScenario) {
  const std::string yaml =
      std::string(kSmallIncast) +
      "\npolicy: {controller: {kind: adaptive, interval: 10us, objective: {queue_delay_p99: 5us}}}";
  ASSERT_EQ(
      run({"sim"}, yaml,
          {"--set",
           "faults=[{kind: loss, link: [h1, sw0], probability: 0.2, at: 15us, duration: 60us}, "
           "{kind: bad-telemetry, missing: 50%, at: 35us, duration: 20us}, "
           "{kind: slow-receiver, host: h0, drain: 25%, at: 105us, duration: 50us}]"})
          .status,
      0);
  const std::string expected = text_of(path("out/flows.csv"));
  ASSERT_GT(figure("drops"), 0);
  const Outcome outcome =
      lab(yaml,
          {"--exec", "10us $WEIR lab fault loss link=h1,sw0 probability=20% at=5us duration=60us",
           "--exec", "30us $WEIR lab fault bad-telemetry missing=50% at=5us duration=20us",
           "--exec", "100us $WEIR lab fault slow-receiver host=h0 drain=25% at=5us duration=50us"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(text_of(path("out/flows.csv")), expected);
}

TEST_F(Pairing, APolicyAppliedAtTheStartIsAsOneInTheScenario) {
  const std::string policy = write("tight.yaml", R"(
classes: [{name: training, ecn: {kmin: 50KB, kmax: 200KB}, pfc: {threshold: 200KB}, dcqcn: paper, max_rate: 80Gbps}]
controller: {kind: adaptive, objective: {queue_delay_p99: 5us}})");
  // Left out, the NIC would go by the policy that a run starts with.
  const std::string yaml = std::string(kSmallIncast) + "nic: connectx-3";
  ASSERT_EQ(run({"sim"}, yaml, {"--set", "policy=" + policy}).status, 0);
  const std::string expected = shell("cat out/flows.csv out/ports.csv out/decisions.csv").output;
  ASSERT_GT(figure("changes"), 0);
  const Outcome outcome = lab(yaml, {"--exec", "0us $WEIR lab policy " + policy});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(shell("cat out/flows.csv out/ports.csv out/decisions.csv").output, expected);
}

TEST_F(Pairing, ANewControllerTakesOverAtItsOwnIntervalWithPlansUnderWay) {
  const Outcome outcome =
      lab(shipped("checkpoint"),
          {"--set", "policy.controller.delay=150us", "--exec",
           "520us $WEIR lab policy --set policy.controller.interval=1s", "--exec",
           "600us $WEIR lab policy --set policy.controller.interval=50us"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_NEAR(figure("rounds"), 5 + (figure("duration_us") - 600) / 50, 1.5);
  EXPECT_GT(figure("lost"), 0);
  EXPECT_THAT(notes()["lab"].value("scenario_at_end", ""), HasSubstr("interval: 50us"));
}

TEST_F(Pairing, ALabThatStraysFromTheSimulationGivesStatus3) {
  const Outcome outcome =
      run({"run"}, kSmallIncast,
          {"--exec", "0us nsenter --net=$WEIR_NETNS/h0 tc filter delete dev eth0 ingress"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab disagree"));
}

TEST_F(Pairing, OneSeedGivesTheSameBytesUnderLoadAndStalls) {
  const Arguments longer{"--name", "s", "--set", "workloads.job.iterations=4"};
  ASSERT_EQ(lab(shipped("checkpoint"), longer).status, 0);
  const std::string results = "cat out/result.json out/*.csv out/incidents.json";
  const std::string first = shell(results).output;

  std::deque<os::Process> spinners;
  for (int core = 0; core < 2; ++core)
    spinners.emplace_back(
        os::Command{{"/usr/bin/timeout", "300", "sh", "-c", "while :; do :; done"}});
  Arguments noting = longer;
  noting.insert(noting.end(), {"--exec",
                               "0us { cat $OVS_RUNDIR/*.pid; echo $WEIR_CONTROLLER_PID $PPID; } > "
                               "$SCRATCH/new; mv $SCRATCH/new $SCRATCH/pids"});
  const auto running = start(command_line({"lab", "run"}, shipped("checkpoint"), noting));
  os::Deadline(std::chrono::minutes(1))
      .wait_until([&] { return std::filesystem::exists(path("pids")); }, "the lab");
  std::istringstream pids(text_of(path("pids")));
  int stopped = 0;
  for (pid_t pid = 0; pids >> pid; ++stopped) {
    ::usleep(50'000);
    ASSERT_EQ(::kill(pid, SIGSTOP), 0);
    ::usleep(200'000);
    ::kill(pid, SIGCONT);
  }
  EXPECT_EQ(stopped, 4);
  EXPECT_FALSE(running->exit_status());
  ASSERT_EQ(finish(*running).status, 0);
  EXPECT_EQ(shell(results).output, first);
}

TEST_F(Pairing, TheDeclaredRateHoldsThoughOvsReportsItsDevicesOwn) {
  const Outcome outcome =
      lab(kOneFlow, {"--set", "topology.rate=400Gbps", "--set", "workloads.one.flows.0.size=40MB",
                     "--exec", "0us ovs-vsctl get Interface lane.0 link_speed"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_LE(std::stod(outcome.output), 10e9);
  EXPECT_NEAR(figure("workloads.one.algbw_GBps") * 8, 400 * 4096 / 4178.0, 4);
}

TEST_F(Pairing, ATenToOneStepDownLosesNothing) {
  expect_the_same_results(R"(
topology: {kind: custom, hosts: 2, switches: [sw0], buffer: 2MB, links: [{link: [h0, sw0], rate: 40Gbps}, {link: [h1, sw0], rate: 400Gbps}]}
policy: {classes: [{name: training, cc: none}]}
workloads: [{kind: flows, flows: [{src: h1, dst: h0, size: 20MB}]}])");
  EXPECT_GT(figure("pause_frames", "out/lab"), 0);
  EXPECT_EQ(figure("drops", "out/lab") + figure("retransmissions", "out/lab"), 0);
}

TEST_F(Pairing, TheLabMeetsTheClosedForms) {
  ASSERT_EQ(lab(kOneFlow, {"--set", "workloads.one.flows.0.size=40MB"}).status, 0);
  EXPECT_NEAR(figure("workloads.one.efficiency") / (4096 / 4178.0), 1, 0.005);
  ASSERT_EQ(lab("topology: {kind: star, hosts: 8}\nworkloads: [{kind: all-reduce, size: 8MB}]",
                {"--set", kIdealCalibration})
                .status,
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

INSTANTIATE_TEST_SUITE_P(Shipped, Agreement,
                         ::testing::Values("checkpoint", "incast", "incast-pfc-only"),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace weir::test
