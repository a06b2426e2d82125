// A run's first sentence, figures of nothing, and what a report leaves out.
#include <map>

#include "studies/study_test.h"

namespace weir::test {
namespace {

using ::testing::AllOf;
using ::testing::StartsWith;

constexpr const char* kInsideOneServer =
    "topology: {kind: rail-optimised, hosts: 2, rails: 2}\n"
    "policy: {controller: {objective: {queue_delay_p99: 50us}}}\n"
    "workloads: [{name: local, kind: flows, flows: [{src: h1.0, dst: h1.1, size: 1MB}]}]\n";

class Verdicts : public StudyTest {
 protected:
  // What the page draws.
  nlohmann::json report() const {
    const std::string page = text_of(path("out/report.html"));
    const size_t start = page.find('{', page.find("<script id=\"data\""));
    return nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start));
  }
  nlohmann::json section(const std::string& title) const {
    const nlohmann::json page = report();
    for (const nlohmann::json& each : page["sections"]) {
      if (each["title"] == title) return each;
    }
    return nullptr;
  }
  std::string first_sentence() const {
    const std::string verdict = report()["verdict"];
    return verdict.substr(0, verdict.find(". "));
  }
  nlohmann::json result() const { return nlohmann::json::parse(text_of(path("out/result.json"))); }
};

TEST_F(Verdicts, AMissedObjectiveComesFirstWithItsFigure) {
  const std::string sim =
      "$WEIR sim s.yaml -o out --set 'expect={drops: 0}' --set policy.controller.objective=";
  const std::string output =
      succeed(sim + "'{queue_delay_p99: 5us, pause_share: 100%}'; $WEIR report out");
  EXPECT_THAT(first_sentence(),
              StartsWith(fmt::format("The policy missed its objective: class 'training' had a p99 "
                                     "queue delay of {:.3g} us against 5 us",
                                     figure("classes.training.queue_delay_p99_us"))));
  EXPECT_THAT(output, HasSubstr(first_sentence()));
  succeed(sim + "'{queue_delay_p99: 5ms, pause_share: 0.1%}'; $WEIR report out");
  EXPECT_THAT(first_sentence(), AllOf(HasSubstr("a pause share of"), HasSubstr("against 0.1%")));
  EXPECT_THAT(succeed(sim + "'{queue_delay_p99: 5ms, pause_share: 100%}'"),
              AllOf(StartsWith("The job took "), HasSubstr(". Every expectation is met.\n")));
}

TEST_F(Verdicts, APairInWhichNoFrameCrossedComparesNothing) {
  require_lab();
  if (IsSkipped()) return;
  write("s.yaml", kInsideOneServer);
  EXPECT_THAT(succeed("$WEIR run s.yaml -o out"),
              AllOf(Not(HasSubstr("agree")), Not(HasSubstr("difference"))));
  EXPECT_THAT(first_sentence(),
              AllOf(StartsWith("Nothing was compared"), HasSubstr("inside a server")));
  EXPECT_EQ(section("Simulation and lab"), nullptr);
  EXPECT_THAT(succeed("$WEIR compare s.yaml s.yaml --paired --seeds 2"),
              HasSubstr("The lab checked nothing"));
}

TEST_F(Verdicts, AStoppedRunSaysWhatWasUnfinishedAndIsNotRanked) {
  succeed("$WEIR sim s.yaml --set stop=50us -o out; $WEIR report out");
  EXPECT_THAT(first_sentence(),
              StartsWith("The run was stopped at 50 us, with workload 'copy' unfinished"));
  write("v.yaml", std::string(kStudiedIncast) + "variants: {whole: seed=1, cut: stop=50us}");
  EXPECT_THAT(succeed("$WEIR compare v.yaml --seeds 2"),
              HasSubstr("cut cannot be ranked against whole"));
  EXPECT_THAT(script("$WEIR tune s.yaml --set stop=10us --seeds 1 -o best.yaml").errors,
              HasSubstr("'copy' unfinished"));
}

TEST_F(Verdicts, NoPacketsGiveNoFigure) {
  write("s.yaml", kInsideOneServer);
  EXPECT_THAT(
      succeed("$WEIR sim s.yaml -o out"),
      AllOf(StartsWith("No frame of the workloads crossed"), Not(HasSubstr("queue delay"))));
  const nlohmann::json figures = result();
  for (const char* pointer :
       {"/fabric/queue_delay_p99_us", "/classes/0/queue_delay_p99_us", "/classes/0/latency_us/p50",
        "/classes/0/latency_us/max", "/classes/0/jitter_us", "/classes/0/objective_met"})
    EXPECT_EQ(figures.at(nlohmann::json::json_pointer(pointer)), nullptr) << pointer;
  EXPECT_EQ(script("$WEIR sim s.yaml -o out --set \"expect={queue_delay_p99_us: '< 10'}\"").status,
            3);

  succeed("$WEIR sweep s.yaml --vary topology.rate=100G,200G -o swept");
  EXPECT_THAT(column("classes.training.latency_us.p99", "swept"), testing::Each(""));
  EXPECT_THAT(script("$WEIR tune s.yaml --seeds 1 -o best.yaml").errors,
              HasSubstr("no frame crossed"));
}

TEST_F(Verdicts, AWorkloadWithoutFlowsAndAPortWithoutDataHaveNoTimes) {
  write("s.yaml", R"(topology: {kind: star, hosts: 2}
policy: {classes: [{name: training}, {name: idle, priority: 1}]}
workloads:
  - {name: one, kind: flows, flows: [{src: h1, dst: h0, size: 1KB}]}
  - {name: think, kind: training, steps: [{compute: 5us}]})");
  succeed("$WEIR sim s.yaml -o out; $WEIR report out");
  EXPECT_EQ(result()["workloads"][1]["fct_us"]["mean"], nullptr);
  EXPECT_EQ(result()["classes"][1]["latency_us"]["p99"], nullptr);
  EXPECT_EQ(figure("classes.training.queue_delay_p99_us"), 0) << "a packet that did not wait";
  const formats::Table ports(path("out/ports.csv"));
  for (const formats::Table::Row& row : ports.rows())
    EXPECT_EQ(row.text("queue_delay_p99_us"), row.text("port") == "sw0-h0" ? "0.000" : "");
}

TEST_F(Verdicts, ADecisionIsDrawnAtTheQueuesDepthAndALongListIsCounted) {
  succeed(
      "$WEIR sim s.yaml -o out --set 'policy.controller={kind: stepper, interval: 1us}' --set "
      "workloads.copy.size=8MB; $WEIR report out");
  const formats::Table decisions(path("out/decisions.csv"));
  const auto count = std::ranges::count(
      decisions.rows(), "sw0-h0", [](const formats::Table::Row& row) { return row.text("port"); });
  ASSERT_GT(count, 100);
  const nlohmann::json blocks =
      section("Queues")["blocks"][0]["options"][0]["blocks"][0]["options"][0]["blocks"];
  EXPECT_THAT(blocks.back().value("text", ""),
              HasSubstr(fmt::format("the first 100 of {} decisions", count)));

  const formats::Table queues(path("out/queues.csv"));
  std::map<double, double> depths;
  for (const formats::Table::Row& row : queues.rows()) {
    if (row.text("port") == "sw0-h0")
      depths[row.number("time_us")] = row.number("peak_bytes") / 1000;
  }
  const nlohmann::json points = blocks[0]["series"].back()["points"];
  ASSERT_EQ(points.size(), 100);
  for (const nlohmann::json& point : points)
    EXPECT_NEAR(point[1], std::prev(depths.upper_bound(point[0].get<double>()))->second, 0.1);
}

TEST_F(Verdicts, ASweepsTableAndAReplaySayWhatTheyLeaveOut) {
  write("s.yaml", kOneFlow);
  EXPECT_THAT(
      succeed("$WEIR sweep s.yaml --vary topology.delay=1us..12us:1us --keep summary -o out"),
      HasSubstr("and 2 more, in results.csv"));
  EXPECT_THAT(succeed("$WEIR replay out/" + column("run")[0]),
              HasSubstr("Not compared, since the stored run lacks them: flows.csv"));
}

TEST_F(Verdicts, ASearchSaysWhetherItBeatTheScenariosOwnPolicy) {
  write("s.yaml", kOneFlow);
  EXPECT_THAT(
      succeed("$WEIR tune s.yaml --set workloads.one.flows.0.size=10KB --seeds 2 -o best.yaml"),
      HasSubstr("The scenario's own policy is as good."));
}

TEST_F(Verdicts, WorkloadsThatAreNotDrawnAreCountedAndEveryVariantIsDrawn) {
  std::string yaml = "topology: {kind: star, hosts: 2}\nworkloads:\n";
  for (int i = 0; i < 11; ++i)
    yaml +=
        fmt::format("- {{name: w{}, kind: flows, flows: [{{src: h0, dst: h1, size: 4KB}}]}}\n", i);
  yaml += "variants:\n";
  for (int i = 1; i <= 7; ++i) yaml += fmt::format("  v{0}: topology.delay={0}us\n", i);
  write("s.yaml", yaml);
  succeed("$WEIR compare s.yaml --seeds 2 -o out");
  EXPECT_THAT(section("Flows").dump(),
              AllOf(HasSubstr("the first 8 of 11 workloads"), HasSubstr("v7")));
}

}  // namespace
}  // namespace weir::test
