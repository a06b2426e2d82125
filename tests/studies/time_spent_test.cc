// Where the time went, as the commands tell it.
#include <map>

#include "studies/study_test.h"
#include "weir/core/workload/script.h"

namespace weir::test {
namespace {

class TimeSpent : public StudyTest {
 protected:
  TimeSpent() {
    write("job.yaml", R"(topology: {kind: star, hosts: 4}
workloads:
  - name: job
    kind: training
    iterations: 2
    stragglers: {h2: 1.5}
    steps: [{compute: 100us}, {collective: all-reduce, size: 400KB}]
)");
  }
};

TEST_F(TimeSpent, ThePartsAddUpAndOnAnIdleFabricOnlyTheStragglerIsNamed) {
  const std::string output = succeed("$WEIR sim job.yaml -o out");
  EXPECT_THAT(output, HasSubstr("An iteration of 'job' takes "));
  EXPECT_THAT(output, ::testing::ContainsRegex("h2 +150.0 +\\+33.3%"));
  EXPECT_THAT(output, Not(HasSubstr("slowest links")));
  EXPECT_LT(figure("workloads.job.per_iteration.congestion_us"),
            0.01 * figure("workloads.job.iteration_us"));
  EXPECT_THAT(output, HasSubstr("out/trace.json; open it at ui.perfetto.dev.\nSee "));
  EXPECT_EQ(figure("workloads.job.per_iteration.compute_us"), 112.5);
  double sum = 112.5 + figure("workloads.job.per_iteration.bubble_us");
  for (const std::string_view kind : kParallelismNames)
    sum += figure(fmt::format("workloads.job.per_iteration.exposed_us.{}", kind));
  EXPECT_NEAR(sum, figure("workloads.job.iteration_us"), 0.01);
}

TEST_F(TimeSpent, AnIncastBesideTheJobCostsItTimeAndNamesItsLink) {
  EXPECT_THAT(succeed("echo '  - {kind: incast, receiver: h0, size: 1MB}' >> job.yaml; $WEIR sim "
                      "job.yaml -o out"),
              ::testing::ContainsRegex("slowest links[^\n]*\n  sw0-h0 "));
  succeed("sed -i '$d' job.yaml; $WEIR sim job.yaml -o alone");
  const double alone = figure("workloads.job.iteration_us", "alone");
  const double lost = figure("workloads.job.iteration_us") - alone;
  EXPECT_GT(lost, 0.05 * alone);
  EXPECT_NEAR(figure("workloads.job.per_iteration.congestion_us"), lost, 0.01 * alone);
}

TEST_F(TimeSpent, TheTraceHasANamedThreadForEachTaskAndGoesWithItsRun) {
  succeed("$WEIR sim job.yaml -o out");
  const nlohmann::json trace = nlohmann::json::parse(text_of(path("out/trace.json")));
  std::map<int, std::string> names;
  std::map<std::string, double> computed;
  for (const nlohmann::json& event : trace.at("traceEvents")) {
    if (event["name"] == "process_name" || event["name"] == "thread_name") {
      EXPECT_TRUE(
          names.emplace(event.value("tid", event["pid"].get<int>()), event["args"]["name"]).second);
    } else if (event["ph"] == "X" && names.at(event["tid"]) == "compute") {
      computed[names.at(event["pid"])] += event["dur"].get<double>();
    }
  }
  EXPECT_EQ(computed, (std::map<std::string, double>{
                          {"job: h0", 200}, {"job: h1", 200}, {"job: h2", 300}, {"job: h3", 200}}));
  succeed("$WEIR replay out --engine ns3; $WEIR sim s.yaml -o out; test ! -e out/trace.json");
}

TEST_F(TimeSpent, AUsersOwnTraceIsNotReplaced) {
  succeed("mkdir out; echo mine > out/trace.json; $WEIR sim s.yaml -o out");
  EXPECT_EQ(script("$WEIR sim job.yaml -o out").status, 2);
  EXPECT_EQ(text_of(path("out/trace.json")), "mine\n");
}

TEST_F(TimeSpent, AComparisonHasThePartsOfEachCandidate) {
  EXPECT_THAT(
      succeed("echo 'variants: {slow: seed=1, even: workloads.job.stragglers=null}' >> job.yaml;"
              "$WEIR compare job.yaml --seeds 2"),
      ::testing::ContainsRegex("time of job \\(us\\) +iteration +compute[^\n]*\n"
                               "slow +[0-9.]+ +112.5 [^\n]*\neven +[0-9.]+ +100.0 "));
}

}  // namespace
}  // namespace weir::test
