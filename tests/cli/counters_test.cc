// `weir explain` and `weir report` on counters that were recorded or saved.
#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kWatchedFabric = R"(calibration: ideal
seed: 3
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2, rate: 1Gbps}
policy: {controller: {kind: static, telemetry: switch}}
stop: 700ms
)";
constexpr const char* kLongFlow =
    "workloads: [{kind: flows, flows: [{src: h2, dst: h0, size: 1GB}]}]\n";

class Counters : public CommandTest {
 protected:
  // From the recording alone, away from its run.
  std::string explained(const std::string& rest) {
    const Outcome simulation = run({"sim"}, kWatchedFabric + rest);
    EXPECT_EQ(simulation.status, 0) << simulation.errors;
    return shell("cp out/counters.jsonl recording; $WEIR explain recording").output;
  }
  static std::string saved(const std::string& name) {
    return source_path("tests/data/counters/" + name);
  }
};

TEST_F(Counters, FourCausesAreToldApartAndTheirPortsNamed) {
  const std::string flow = kLongFlow;
  for (const auto& [scenario, worst] : std::vector<std::pair<std::string, std::string>>{
           {"workloads: [{kind: incast, receiver: h0, size: 1GB}]\nfaults: [",
            "Incast at leaf0 Ethernet0 (to h0)"},
           {"workloads: [{kind: all-reduce, placement: spread, size: 1GB}]\nfaults: [",
            "Hash collision at leaf0 Ethernet12 (to spine1)"},
           {flow + "faults: [{kind: slow-receiver, host: h0, drain: 25%},",
            "Slow receiver at leaf0 Ethernet0 (to h0)"},
           {flow + "faults: [{kind: pause-storm, host: h0, at: 150ms},",
            "Pause storm at leaf0 Ethernet0 (to h0)"}}) {
    // The second is a chip that has only the counters that all have.
    for (const char* fault : {"counters: wrap", "absent: [marks, paused_us, watchdog]"}) {
      EXPECT_THAT(explained(scenario + "{kind: bad-telemetry, " + fault + "}]"),
                  HasSubstr("\n1. " + worst))
          << fault;
    }
  }
}

TEST_F(Counters, WhatIsMissingIsNamedWithItsCommandInTheTextAndThePage) {
  const auto says_so = HasSubstr("counterpoll wredqueue enable");
  EXPECT_THAT(
      explained(std::string(kLongFlow) + "faults: [{kind: bad-telemetry, absent: [marks]}]"),
      says_so);
  ASSERT_EQ(shell("$WEIR report recording -o page.html").status, 0);
  EXPECT_THAT(shell("grep 'id=\"data\"' page.html").output, says_so);
}

TEST_F(Counters, ADumpShowOutputAndANicsFilesAreRead) {
  const auto names_the_incast = HasSubstr("1. Incast at tor1 Ethernet0 (to gpu7), queue 3");
  EXPECT_THAT(weir({"explain", saved("dump.json")}).output, names_the_incast);
  EXPECT_THAT(shell("gzip <" + saved("dump.json") + " >d.json.gz; $WEIR explain d.json.gz").output,
              names_the_incast);
  EXPECT_THAT(weir({"explain", saved("show.txt")}).output,
              AllOf(HasSubstr("Ethernet4, queue 3"), HasSubstr("got 52000 pause frames")));
  const Outcome nic = shell(
      "mkdir -p mlx5_2/ports/1/hw_counters; cd mlx5_2/ports/1/hw_counters; echo 9 >out_of_sequence;"
      "echo 700 >rp_cnp_handled; $WEIR explain $PWD");
  EXPECT_THAT(nic.output, AllOf(HasSubstr("mlx5_2: out_of_sequence is 9"), HasSubstr("700")));
}

TEST_F(Counters, OtherProjectsFilesAreRead) {
  const char* const named = std::getenv("WEIR_COUNTERS_DIR");
  const std::filesystem::path folder = named != nullptr ? named : source_path("../shared/counters");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "set WEIR_COUNTERS_DIR to their folder";
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".md") continue;
    const Outcome outcome = weir({"explain", entry.path()});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
  }
  EXPECT_THAT(weir({"explain", folder}).output,
              AllOf(HasSubstr("sonic: 33 ports"), HasSubstr("a cabling list of 77 links"),
                    HasSubstr("mlx5_0: local_ack_timeout_err is 131")));
}

TEST_F(Counters, ADamagedFileIsRefusedByItsLineAndNamesStayText) {
  explained(kLongFlow);
  const Outcome damaged = shell("sed '7s/\"queues\"/\"q\"/' recording >r; $WEIR explain r");
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.errors, HasSubstr("r:7"));
  const Outcome cut = shell("gzip <recording | head -c 200 >r.gz; $WEIR explain r.gz");
  EXPECT_EQ(cut.status, 2);
  EXPECT_THAT(cut.errors, HasSubstr("cut short"));
  ASSERT_EQ(shell("sed 's/gpu7/<script>/' " + saved("dump.json") +
                  " >d.json; $WEIR report d.json -o page.html")
                .status,
            0);
  EXPECT_EQ(
      shell(R"(grep -cF 'to \u003cscript>' page.html; grep -cF 'to <script' page.html)").output,
      "1\n0\n");
}

}  // namespace
}  // namespace weir::test
