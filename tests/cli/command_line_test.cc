#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
namespace fs = std::filesystem;

using CommandLine = CommandTest;

TEST_F(CommandLine, SimWritesItsFilesAndTheSameResultForTheSameSeed) {
  ASSERT_EQ(run({"sim"}, shipped("checkpoint")).status, 0);
  EXPECT_EQ(shell("ls -A out | xargs").output,
            "alarms.csv decisions.csv flow_decisions.csv flows.csv incidents.json ports.csv "
            "queues.csv result.json run.json scenario.yaml\n");
  const std::string first = text_of(path("out/result.json"));
  ASSERT_EQ(weir({"sim", path("out/scenario.yaml"), "-o", path("again")}).status, 0);
  EXPECT_EQ(text_of(path("again/result.json")), first);

  const double marks = figure("ecn_marks");
  ASSERT_EQ(run({"sim"}, shipped("checkpoint"), {"--seed", "2"}).status, 0);
  EXPECT_EQ(figure("seed"), 2);
  EXPECT_NE(figure("ecn_marks"), marks);
}

TEST_F(CommandLine, BadInputGivesStatus2AndWritesNothing) {
  for (const Arguments& command : {Arguments{"sim"}, {"run"}, {"lab", "run"}}) {
    const Outcome outcome = run(command, std::string(kOneFlow) + "sed: 3\n");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr("s.yaml:4: unknown key 'sed'; did you mean 'seed'?"));
    EXPECT_FALSE(fs::exists(path("out")));
  }
}

TEST_F(CommandLine, BadUsageGivesStatus2) {
  const std::string file = write("s.yaml", kOneFlow);
  for (const Arguments& arguments :
       {Arguments{},
        {"simulate"},
        {"sim", file},
        {"sim", "-o", path("out")},
        {"sim", path("absent.yaml"), "-o", path("out")},
        {"sim", file, "-o", file},
        {"sim", file, "-o", path("out"), "--seed", "-1"},
        {"sim", file, "-o", path("out"), "--pcap"},
        {"lab", "run", file, "-o", path("out"), "--exec", "ls"},
        {"run", file, "-o", path("out"), "--set", "topology.hosts=999"}}) {
    const Outcome outcome = weir(arguments);
    EXPECT_EQ(outcome.status, 2) << ::testing::PrintToString(arguments);
    EXPECT_NE(outcome.errors, "");
  }
  EXPECT_THAT(weir({"lab", "run", "--help"}).output, HasSubstr("--pcap"));
}

TEST_F(CommandLine, AMistakeInUsageIsNamedWithItsRemedy) {
  for (const auto& [arguments, said] : std::vector<std::pair<Arguments, std::string>>{
           {{"sim"}, "no scenario was given; the usage is: weir sim"},
           {{"sim", "s.yaml"}, "no --output was given"},
           {{"sim", "s.yaml", "--outptu=out"},
            "unknown option '--outptu'; did you mean '--output'?"},
           {{"sim", "s.yaml", "out"}, "'out' is one argument too many"},
           {{"sweep", "s.yaml", "--seeds", "many"}, "--seeds takes a whole number"},
           {{"export", "sonik"}, "unknown format 'sonik'; did you mean 'sonic'?"},
           {{"lab"}, "'lab' needs a second word"},
           {{"swep", "--help"}, "did you mean 'sweep'?"}}) {
    const Outcome outcome = weir(arguments);
    EXPECT_EQ(outcome.status, 2) << said;
    EXPECT_THAT(outcome.errors, HasSubstr(said));
  }
  EXPECT_EQ(weir({"help", "lab", "run"}).output, weir({"lab", "run", "--help"}).output);
  EXPECT_EQ(weir({"lab", "--help"}).output, weir({"--help"}).output);
}

TEST_F(CommandLine, AMissedExpectationGivesStatus3) {
  const Outcome outcome =
      run({"sim"}, kOneFlow, {"--set", "expect.workloads.one.completion_us=< 0.05ms"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("was expected to be < 0.05ms"));
  EXPECT_EQ(run({"sim"}, kOneFlow, {"--set", "expect.workloads.one.completion_us=< 0.1ms"}).status,
            0);
}

TEST_F(CommandLine, AFailedRunGivesStatus1AndAnInvalidResult) {
  const Outcome outcome =
      run({"sim"}, kOneFlow, {"--set", "faults=[{kind: link-down, link: [h0, sw0]}]"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("h1 to h0"));
  EXPECT_EQ(figure("valid"), 0);
}

TEST_F(CommandLine, ResultsNeverReplaceAScenarioThatAPersonWrote) {
  const std::string own = write("out/scenario.yaml", shipped("checkpoint"));
  EXPECT_EQ(weir({"sim", own, "-o", path("out")}).status, 2);
  EXPECT_EQ(text_of(own), shipped("checkpoint"));
}

TEST_F(CommandLine, ASweepPrintsTheTableOfNcclTests) {
  const Outcome outcome =
      run({"sim"}, shipped("all-reduce-sweep"), {"--set", "workloads.job.size.to=64KiB"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(
      outcome.output,
      HasSubstr("#       size         count      type   redop    root     time   algbw   busbw\n"));
  EXPECT_THAT(outcome.output, HasSubstr("\n       65536         16384     float     sum      -1 "));
}

TEST_F(CommandLine, ACircleOfWaitsIsRefusedBeforeTheRun) {
  const Outcome outcome = run({"sim"}, kOneFlow, {"--set", R"(workloads=[{kind: program, ranks: {
      h0: [{receive: h1}, {send: h1, size: 1MB}], h1: [{receive: h0}, {send: h0, size: 1MB}]}}])"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("workloads.0.ranks.h0.0: "));
  EXPECT_THAT(outcome.errors, HasSubstr("reorder this step"));
}

TEST_F(CommandLine, ALongRunWritesSmallFiles) {
  ASSERT_EQ(run({"sim"}, shipped("incast"), {"--set", "workloads.incast.size=1GB"}).status, 0);
  EXPECT_LT(std::stoi(shell("du -sk out").output), 1000);
}

TEST_F(CommandLine, TheLabRefusesByNameWhatOnlyTheSimulatorDoes) {
  const Outcome outcome = run({"run"}, kOneFlow, {"--set", "topology.framing={header: 48B}"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("the lab cannot do topology.framing"));
}

TEST_F(LabTest, AFullDiskIsAClearErrorAndLeavesNoHalfResult) {
  write("s.yaml", shipped("checkpoint"));
  const Outcome outcome =
      shell("mkdir small && unshare -m sh -c 'mount -t tmpfs -o size=16k none small && " +
            binary_path("bin/weir").string() + " sim s.yaml -o small; echo $?; ls -A small'");
  EXPECT_EQ(outcome.output, "1\n");
  EXPECT_THAT(outcome.errors, HasSubstr("No space left on device"));
}

TEST_F(CommandLine, CheckTakesScenariosAndPoliciesAndReportsEveryFile) {
  Arguments arguments{"check", write("bad.yaml", "classes: [{name: a, dscp: 99}]"),
                      write("policy.yaml", "classes: [{name: a}]")};
  for (const auto& file : fs::directory_iterator(source_path("experiments/scenarios"))) {
    if (file.path().extension() == ".yaml") arguments.push_back(file.path());
  }
  const Outcome outcome = weir(arguments);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, ::testing::MatchesRegex("weir: [^\n]*bad.yaml:1: [^\n]*\n"));
  EXPECT_THAT(outcome.output, HasSubstr("policy.yaml: a valid policy with 1 class"));
  EXPECT_THAT(outcome.output, HasSubstr("checkpoint.yaml: a valid scenario with 8 hosts"));
}

TEST_F(CommandLine, WithoutRootThePairedRunSimulatesAndSaysWhyNot) {
  write("s.yaml", kSmallIncast);
  // A copy, because another user may not be able to reach the build folder.
  const std::string as_user =
      "cp -r " + binary_path("bin").string() + ' ' + binary_path("libexec").string() +
      " . && chmod -R a+rwX . && " +
      (::geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups " : "");
  const Outcome paired =
      shell(as_user + "bin/weir run s.yaml -o out --set 'workloads.0.name=\"</script><b>x\"'");
  EXPECT_EQ(paired.status, 4);
  EXPECT_THAT(paired.errors, HasSubstr("the lab was left out: it needs root"));
  EXPECT_GT(figure("ecn_marks", "out/sim"), 0);
  const std::string report = text_of(path("out/report.html"));
  EXPECT_THAT(report, HasSubstr("the lab was left out"));
  EXPECT_THAT(report, HasSubstr("\\u003c/script>\\u003cb>x"));
  EXPECT_THAT(report, Not(HasSubstr("<b>x")));
  EXPECT_EQ(shell(as_user + "bin/weir lab run s.yaml -o other").status, 4);
}

}  // namespace
}  // namespace weir::test
