// ns-3, and the native engine on any number of threads, write the same files. ThreadSanitizer runs
// these tests too, without ns-3.
#include <gtest/gtest.h>

#include <rapidcheck.h>

#include <atomic>
#include <map>
#include <string>
#include <utility>

#include "support/any_scenario.h"
#include "weir/formats/run_folder.h"
#include "weir/os/cores.h"
#include "weir/os/files.h"
#include "weir/sim/simulate.h"

#ifndef WEIR_WITHOUT_NS3
#include "weir/ns3-scenarios/simulate.h"
#endif

namespace weir::test {
namespace {

constexpr const char* kOneCore = "with one core, other threads seldom take a turn";

class Engines : public ::testing::Test {
 protected:
  // A line for each file that another engine writes otherwise than one thread does.
  std::string differences(const Scenario& scenario) {
    const Files expected = files_of(scenario, sim::simulate_natively(scenario).result);
    std::string lines;
    const auto compare = [&](const std::string& engine, const RunResult& result) {
      for (const auto& [name, text] : files_of(scenario, result)) {
        if (text != expected.at(name))
          lines.append(name).append(" differs ").append(engine) += '\n';
      }
    };
    for (const unsigned threads : {2U, 7U}) {
      const sim::Simulation run = sim::simulate_natively(scenario, Threads::exactly(threads));
      compare("on " + std::to_string(threads) + " threads", run.result);
      turns_of_other_threads_[threads] += run.turns_of_other_threads;
    }
#ifndef WEIR_WITHOUT_NS3
    compare("in ns-3", sim::simulate(scenario));
#endif
    return lines;
  }

  bool have_other_threads_taken_turns() {
    return turns_of_other_threads_[2] > 0 && turns_of_other_threads_[7] > 0;
  }

  // The first thread waits for no other, so on a busy machine it may do a short run alone.
  void check_until_shared(const Scenario& scenario) {
    constexpr int kMostTries = 300;
    for (int tries = 0; tries < kMostTries && !have_other_threads_taken_turns(); ++tries) {
      ASSERT_EQ(differences(scenario), "");
      if (os::usable_cores() < 2) GTEST_SKIP() << kOneCore;
    }
    EXPECT_TRUE(have_other_threads_taken_turns());
  }

  void check(Overrides (*any_setup)()) {
    EXPECT_TRUE(rc::check([&] {
      const Overrides setup = any_setup();
      for (const std::string& each : setup) RC_LOG() << "--set '" << each << "' ";
      RC_ASSERT(differences(scenario_of(kOneFlow, setup)) == "");
    }));
    if (os::usable_cores() < 2) GTEST_SKIP() << kOneCore;
    EXPECT_TRUE(have_other_threads_taken_turns());
  }

  using Files = std::map<std::string, std::string>;

  Files files_of(const Scenario& scenario, const RunResult& result) const {
    formats::write_results(folder_.path(), scenario, result, formats::RunNotes("sim"));
    Files files;
    for (const std::filesystem::path& name : formats::files_of_run(scenario)) {
      if (name != formats::kScenarioFile && name != formats::kRunFile)
        files[name] = text_of(folder_.path() / name);
    }
    return files;
  }

 private:
  os::TemporaryFolder folder_{"weir-test-"};
  std::map<unsigned, uint64_t> turns_of_other_threads_;
};

TEST_F(Engines, AgreeOnRoceUnderAnyRateControlControllerAndFault) { check(any_eventful_roce); }

TEST_F(Engines, AgreeOnAnyFabricTransportAndFault) { check(any_eventful_crossing); }

TEST_F(Engines, ToHearOfProgressAtEveryChanceChangesNoResult) {
  const Scenario scenario = scenario_of(kSmallIncast);
  const Files expected = files_of(scenario, sim::simulate_natively(scenario).result);
  std::atomic<bool> is_due = true;
  int heard = 0;
  const ProgressListener eager{[&](const Progress& /*progress*/) {
                                 ++heard;
                                 is_due = true;
                                 return true;
                               },
                               &is_due};
  EXPECT_TRUE(files_of(scenario, sim::simulate_natively(scenario, {}, eager).result) == expected);
  EXPECT_GT(std::exchange(heard, 0), 100);
#ifndef WEIR_WITHOUT_NS3
  EXPECT_TRUE(files_of(scenario, sim::simulate(scenario, eager)) == expected);
  EXPECT_GT(heard, 100);
#endif
}

TEST_F(Engines, AgreeOnAProgramOnUnequalServers) {
  check_until_shared(scenario_of(kUnequalServers));
}

TEST_F(Engines, AgreeOnADeadlockThatTheWatchdogEnds) {
  check_until_shared(scenario_of(shipped("pfc-deadlock")));
}

TEST_F(Engines, AgreeWhenAWorkloadStartsAtAHostJustAsAPacketArrives) {
  const auto flow = [](const std::string& ends) {
    return "kind: flows, flows: [{" + ends + ", size: 1000B}]";
  };
  const Scenario scenario = scenario_of(
      "{topology: {kind: star, hosts: 2}, workloads: [{name: a, " + flow("src: h0, dst: h1") +
      "}, {name: b, start: 2175.68ns, " + flow("src: h1, dst: h0") + "}]}");
  const Framing& framing = scenario.transport.framing;
  ASSERT_EQ(scenario.workloads[1].start,
            (framing.duration(framing.data_frame(1000_B, true), 100_Gbps) + 1_us) * 2);
  EXPECT_EQ(differences(scenario), "");
}

TEST_F(Engines, AgreeOnAFailureJustBeforeTheLastAck) {
  const Scenario scenario = scenario_of(
      "{topology: {kind: star, hosts: 2}, transport: {timeout: 4us, retries: 0},"
      " workloads: [{kind: flows, flows: [{src: h0, dst: h1, size: 1000B}]}]}");
  const RunResult result = sim::simulate_natively(scenario).result;
  EXPECT_EQ(result.queue_pair_errors, 1U);
  EXPECT_FALSE(result.valid());
  EXPECT_EQ(differences(scenario), "");
}

TEST_F(Engines, AgreeUnderARateControlOfTheUsersOwn) {
  const std::string file = source_path("examples/algorithm/dctcp.c");
  check_until_shared(scenario_of(
      kSmallIncast, {"topology.hosts=17", "policy.classes.training.cc=\"" + file + '"'}));
}

TEST_F(Engines, AgreeOnAPipelineWhoseStagesOverlapTheirCalls) {
  for (const Overrides& overrides : {Overrides(), Overrides{kIdealCalibration}}) {
    EXPECT_EQ(differences(scenario_of(R"(topology: {kind: rail-optimised, hosts: 4, rails: 2}
workloads:
  - {kind: training, parallel: {tensor: 2, pipeline: 2}, iterations: 2, jitter: 5%, queue_pairs: 2,
     steps: [{micro_batches: 3, layers: 4, activations: 200KB,
       forward: [{compute: 10us}, {collective: all-gather, size: 100KB, group: tensor}],
       backward: [{compute: 20us}, {collective: all-reduce, size: 100KB, group: data, overlap: true}]}]}
)",
                                      overrides)),
              "");
  }
}

}  // namespace
}  // namespace weir::test
