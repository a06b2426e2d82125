// What comparisons, sweeps and the tuners' tables say of made-up runs.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "weir/benchmarks/suite_tables.h"
#include "weir/experiments/compare/comparison.h"
#include "weir/experiments/repeated_notes.h"

namespace weir::experiments {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

struct MadeUpRun {
  double duration = 0;
  bool is_finished = true;
  std::string delay = "10";
  std::string objective_met = "null";
  std::string warning{};
};

// The settings are "a", "b" and so on, each with its runs by seed.
SweepResults made_up_results(const std::vector<std::vector<MadeUpRun>>& settings,
                             bool is_comparison = true) {
  Axis axis{"policy", {}};
  for (size_t i = 0; i < settings.size(); ++i) axis.values.emplace_back(1, 'a' + i);
  SweepResults results(
      "", {"", {axis}, settings[0].size(), is_comparison, false, false, "duration_us"});
  for (const std::vector<MadeUpRun>& runs : settings) {
    for (const MadeUpRun& run : runs) {
      results.add({"key", 1, RunStatus::ok, ""},
                  formats::Metrics(
                      fmt::format(
                          R"({{"format": 1, "backend": "sim", "warnings": [{}], "duration_us": {},
          "workloads": [{{"name": "job", "completion_us": {}}}], "flows": {{"payload_bytes": 1000}},
          "classes": [{{"name": "rdma", "objective_met": {}}}], "fabric": {{"queue_delay_p99_us": {}}}}})",
                          run.warning, run.duration,
                          run.is_finished ? fmt::to_string(run.duration) : "null",
                          run.objective_met, run.delay),
                      ""));
    }
  }
  return results;
}

std::string sweep_sentence(const SweepResults& results) {
  return judge_sweep(results, rank_settings(results)).sentence;
}

TEST(ComparisonWording, TooFewSeedsAreNotNoDifferenceAndTheLeaderIsNamed) {
  const SweepResults results =
      made_up_results({{{4000}, {6000}}, {{1500}, {1600}}, {{700}, {700}}, {{9000}, {7000}}});
  const Comparison comparison = compare_policies(results);
  EXPECT_THAT(comparison.verdict.sentence,
              AllOf(StartsWith("c ranks first, with a mean duration of 700 us. c leads a, with a "
                               "mean duration of 700 us against 5000 us, but 2 seeds are too few "
                               "to tell them apart"),
                    HasSubstr("Against a, 2 seeds are too few to judge b and d."),
                    Not(HasSubstr("no differen"))));
  EXPECT_THAT(
      contrast_rows(results.design(), comparison.contrasts[1])[1],
      ElementsAre("duration (us)", "5000", "700", "-86%", "too wide", "too few seeds to tell"));
}

TEST(ComparisonWording, TheFirstPolicyCanBeTheLeaderAndEachOtherIsJudgedOnce) {
  EXPECT_EQ(compare_policies(made_up_results({{{100}, {100}}, {{200}, {200}}, {{300}, {300}}}))
                .verdict.sentence,
            "a ranks first, with a mean duration of 100 us. b is worse than a: its duration is "
            "100% higher (on every seed). Against a, c is worse.");
}

TEST(ComparisonWording, ManyOthersAreCountedAndAFewAreNamed) {
  std::vector<std::vector<MadeUpRun>> runs;
  for (const double duration : {500, 100, 200, 600, 700, 800, 900})
    runs.push_back({{duration}, {duration}});
  EXPECT_THAT(compare_policies(made_up_results(runs)).verdict.sentence,
              testing::EndsWith("Against a, c is better; 4 others are worse."));
}

TEST(ComparisonWording, ASliverIsNeitherBetterNorWorse) {
  const MadeUpRun before{5000, true, "0.002"};
  const MadeUpRun after{5000.4, true, "0.001"};
  EXPECT_EQ(compare_policies(made_up_results({{before, before}, {after, after}})).verdict.sentence,
            "There is no difference that matters between a and b: the duration changes by +0.008% "
            "on every seed.");
}

TEST(ComparisonWording, ARunThatWasStoppedIsNotRankedAsFast) {
  const MadeUpRun stopped{100, false};
  const std::vector<std::vector<MadeUpRun>> runs{{{900}, {900}}, {stopped, stopped}};
  EXPECT_THAT(compare_policies(made_up_results(runs)).verdict.sentence,
              StartsWith("b cannot be ranked against a: under b, a run was stopped with workload "
                         "'job' unfinished"));
  EXPECT_THAT(sweep_sentence(made_up_results(runs, false)),
              AllOf(HasSubstr("policy=a has the lowest duration"),
                    HasSubstr("1 of 2 settings cannot be ranked")));
}

TEST(ComparisonWording, AFigureThatOneSideLacksIsNotAGain) {
  const MadeUpRun silent{900, true, "null"};
  const SweepResults results = made_up_results({{{900}, {900}}, {silent, silent}});
  const Comparison comparison = compare_policies(results);
  EXPECT_THAT(comparison.verdict.sentence,
              StartsWith("There is no difference in duration between"));
  EXPECT_THAT(contrast_rows(results.design(), comparison.contrasts[0]),
              Contains(ElementsAre("queue delay p99 (us)", "10", "-", "-", "-", "no figure")));
  EXPECT_EQ(ranking_rows(results, rank_settings(results))[2][2], "-");
}

TEST(SweepWording, ItTellsAsGoodFromCannotTell) {
  EXPECT_THAT(sweep_sentence(made_up_results(
                  {{{100}, {100}}, {{100.1}, {100.1}}, {{101}, {180}}, {{300}, {300}}}, false)),
              HasSubstr("1 other is as good; 2 seeds are too few to tell it from 1 other."));
  EXPECT_THAT(sweep_sentence(made_up_results({{{100}}, {{120}}}, false)),
              HasSubstr("too few to tell"));
}

TEST(SweepWording, ASeedWithoutPacketsDoesNotHideAnothersMiss) {
  EXPECT_EQ(
      count_seeds_met(
          made_up_results(
              {{{1, true, "null", "null"}, {1, true, "500", "false"}, {1, true, "5", "true"}}}),
          0),
      1);
}

TEST(SweepWording, WarningsThatAreLeftOutAreCounted) {
  std::vector<MadeUpRun> runs(5);
  for (size_t seed = 0; seed < runs.size(); ++seed)
    runs[seed].warning = fmt::format("\"alarm {}\"", std::string(1 + seed, 'x'));
  EXPECT_THAT(made_up_results({runs}).warnings().back(), HasSubstr("and 2 more warnings"));
}

TEST(SweepWording, AWarningIsSaidOnceWhateverItsFiguresAndPorts) {
  const auto run = [](const char* warning) { return MadeUpRun{.warning = warning}; };
  EXPECT_THAT(made_up_results({{run(R"("at 900 us: leaf0-h0 stalls", "at 1 ms: sw1-h3 stalls")"),
                                run(R"("at 1.8 ms: spine1-leaf0 stalls")")},
                               {run(R"("at 2 s: leaf0-h0 stalls")"), run(R"("no class marks")")}})
                  .warnings(),
              ElementsAre(AllOf(HasSubstr("and likewise 2 more runs: at 900 us: leaf0-h0 stalls"),
                                HasSubstr("(and 1 more like it)")),
                          HasSubstr(": no class marks")));
  EXPECT_NE(pattern_of_note("fabric.queue_delay_p99_us is 7"),
            pattern_of_note("flows.fct_us.p99 is 7"));
}

TEST(RunWording, AWarningThatAPairSharesIsSaidOnce) {
  const auto run = [](const char* backend, const char* warnings) {
    return formats::Metrics(
        fmt::format(
            R"({{"format": 1, "backend": "{}", "warnings": [{}], "workloads": [], "classes": []}})",
            backend, warnings),
        "");
  };
  const formats::Metrics sim = run("sim", R"("h0 is slow at 5 us")");
  const formats::Metrics lab = run("lab", R"("h0 is slow at 6 us", "a daemon died")");
  EXPECT_THAT(judge({&sim, &lab}, {}, {}).warnings,
              ElementsAre("h0 is slow at 5 us", "lab: a daemon died"));
}

TEST(SuiteTables, TheyOpenWithEveryScenarioAndTheWorstLoss) {
  const auto entry = [](const char* name, double tuned) {
    return bench::SuiteEntry{name, "duration_us", "", Score{{100, 100}},
                             std::vector(bench::contenders().size(), Score{{tuned, tuned}})};
  };
  const std::string tables =
      bench::suite_tables({entry("gain", 90), entry("tie", 100.2), entry("loss", 150)});
  EXPECT_THAT(
      tables.substr(0, tables.find("In each scenario")),
      AllOf(
          HasSubstr("over all 3 scenarios"),
          HasSubstr(
              "| adaptive | +10.6% | +50.0%, loss | -10.0%, gain | 3 of 3 | 1 | 1 | 1 | 0 | 0 |")));
}

}  // namespace
}  // namespace weir::experiments
