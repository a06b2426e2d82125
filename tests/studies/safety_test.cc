#include "studies/study_test.h"

namespace weir::test {
namespace {

using ::testing::StartsWith;

class SafeChange : public StudyTest {
 protected:
  Outcome compare(const std::string& tomorrow, const std::string& stress) const {
    const std::string job =
        write("job.yaml",
              "topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3, buffer: 4MB}\n"
              "workloads: [{name: job, kind: all-reduce, size: 2MB, ib_timeout: 8}]\n");
    return weir({"compare", job, write("today.yaml", "classes: [{name: a}]"),
                 write("tomorrow.yaml", tomorrow), "--stress", stress, "--seeds", "3", "-o",
                 path("out")});
  }
};

TEST_F(SafeChange, TheFirstSentenceAnswersAndTheReportHasIt) {
  const Outcome outcome = compare("classes: [{name: a}]\nwatchdog: on", "all");
  const std::string answer =
      "Safe: with an incast of 5 to h0, a slow h5 and the loss of leaf0-spine0, tomorrow drops 0 "
      "packets, pauses ";
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, StartsWith(answer));
  EXPECT_THAT(outcome.output,
              testing::ContainsRegex("ports and ends the job in [0-9.]+ us, against 0, "
                                     "[1-9][0-9.]* and [0-9.]+ us under today\\."));
  std::filesystem::remove(path("out/report.html"));
  EXPECT_EQ(weir({"report", path("out")}).status, 0);
  EXPECT_THAT(text_of(path("out/report.html")), HasSubstr(answer));
}

TEST_F(SafeChange, ADropWhereThereWasNoneIsNotSafe) {
  const Outcome outcome = compare("classes: [{name: a, pfc: {headroom: 2KB}}]", "incast=h3");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output, testing::AllOf(StartsWith("Not safe in drops"),
                                             HasSubstr("with an incast of 5 to h3, tomorrow")));
}

TEST_F(SafeChange, ASlowerJobIsNotSafe) {
  EXPECT_THAT(compare("classes: [{name: a, max_rate: 20G}]", "link-down=leaf1-spine1").output,
              StartsWith("Not safe in job time: with the loss of leaf1-spine1,"));
}

TEST_F(SafeChange, TheWorkloadThatFaresWorstStandsForTheJob) {
  const std::string job = write(
      "two.yaml",
      "topology: {kind: star, hosts: 4}\nworkloads: [{name: long, kind: all-reduce, size: 4MB}, "
      "{name: tiny, kind: flows, class: b, flows: [{src: h2, dst: h3, size: 1KB}]}]");
  const std::string classes =
      "classes: [{name: b, dscp: 40, scheduling: strict}, {name: a, dscp: 26";
  EXPECT_THAT(
      weir({"compare", job, write("today.yaml", classes + "}]"),
            write("tomorrow.yaml", classes + ", max_rate: 20G}]"), "--stress", "slow-receiver",
            "--seeds", "3", "--set", "workloads.long.class=a"})
          .output,
      testing::AllOf(StartsWith("Not safe in job time"), HasSubstr("ends workload 'long' in")));
  EXPECT_THAT(compare("topology: {kind: star, hosts: 6}\npolicy: {}", "all").errors,
              HasSubstr("has other buffers or links"));
}

TEST_F(SafeChange, AKindOrAPlaceThatIsNotThereIsRefused) {
  EXPECT_THAT(compare("classes: [{name: a}]", "incats").errors, HasSubstr("did you mean 'incast'"));
  EXPECT_THAT(compare("classes: [{name: a}]", "link-down=leaf9-spine0").errors,
              HasSubstr("there is no such port"));
  EXPECT_THAT(compare("classes: [{name: a}]", "slow-receiver=h9").errors,
              HasSubstr("unknown host 'h9'"));
}

}  // namespace
}  // namespace weir::test
