// ns-3, and the native engine on any number of threads, write the same files. ThreadSanitizer runs
// these tests too, without ns-3.
#include <gtest/gtest.h>

#include <rapidcheck.h>

#include <map>
#include <string>

#include "support/any_scenario.h"
#include "weir/formats/run_folder.h"
#include "weir/os/files.h"
#include "weir/sim/simulate.h"

#ifndef WEIR_WITHOUT_NS3
#include "weir/ns3-scenarios/simulate.h"
#endif

namespace weir::test {
namespace {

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

  void expect_that_other_threads_took_turns() {
    for (const unsigned threads : {2U, 7U})
      EXPECT_GT(turns_of_other_threads_[threads], 0U) << "of " << threads;
  }

  void check(Overrides (*any_setup)()) {
    EXPECT_TRUE(rc::check([&] {
      const Overrides setup = any_setup();
      for (const std::string& each : setup) RC_LOG() << "--set '" << each << "' ";
      RC_ASSERT(differences(scenario_of(kOneFlow, setup)) == "");
    }));
    expect_that_other_threads_took_turns();
  }

 private:
  using Files = std::map<std::string_view, std::string>;

  Files files_of(const Scenario& scenario, const RunResult& result) const {
    formats::write_results(folder_.path(), scenario, result, formats::RunNotes("sim"));
    Files files;
    for (const std::string_view name : formats::kRunFolderFiles) {
      if (name != formats::kScenarioFile && name != formats::kRunFile)
        files[name] = text_of(folder_.path() / name);
    }
    return files;
  }

  os::TemporaryFolder folder_{"weir-test-"};
  std::map<unsigned, uint64_t> turns_of_other_threads_;
};

TEST_F(Engines, AgreeOnRoceUnderAnyRateControlControllerAndFault) { check(any_eventful_roce); }

TEST_F(Engines, AgreeOnAnyFabricTransportAndFault) { check(any_eventful_crossing); }

TEST_F(Engines, AgreeOnADeadlockThatTheWatchdogEnds) {
  EXPECT_EQ(differences(scenario_of(shipped("pfc-deadlock"))), "");
  expect_that_other_threads_took_turns();
}

TEST_F(Engines, AgreeUnderARateControlOfTheUsersOwn) {
  const std::string file = source_path("examples/algorithm/dctcp.c");
  EXPECT_EQ(differences(scenario_of(
                kSmallIncast, {"topology.hosts=17", "policy.classes.training.cc=\"" + file + '"'})),
            "");
  expect_that_other_threads_took_turns();
}

}  // namespace
}  // namespace weir::test
