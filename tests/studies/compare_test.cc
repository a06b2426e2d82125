#include "studies/study_test.h"

namespace weir::test {
namespace {

class Compare : public StudyTest {
 protected:
  Compare() {
    write("shallow.yaml", "classes: [{name: training, ecn: {kmin: 5KB, kmax: 20KB}}]");
    write("deep.yaml", "classes: [{name: training, ecn: {kmin: 800KB, kmax: 1600KB}}]");
  }
};

TEST_F(Compare, ItSaysWhichIsBetterAndAtWhatCost) {
  EXPECT_THAT(succeed("$WEIR compare s.yaml shallow.yaml deep.yaml -o out"),
              testing::ContainsRegex("deep is better than shallow: its duration is [0-9.]+% lower "
                                     "\\([0-9.]+% to [0-9.]+%\\). But it is worse in peak queue"));
  const std::vector<std::string> seeds = column("seed");
  EXPECT_EQ(std::vector(seeds.begin(), seeds.begin() + 10),
            std::vector(seeds.begin() + 10, seeds.end()));
  EXPECT_THAT(succeed("$WEIR compare s.yaml shallow.yaml"),
              HasSubstr("shallow is worse than the scenario's policy"));
}

TEST_F(Compare, AScenariosVariantsAreSetSideBySide) {
  write("v.yaml", std::string(kStudiedIncast) +
                      "variants: {roce: seed=1, uec: transport.kind=uec, tcp: transport.kind=tcp}");
  EXPECT_THAT(
      succeed("$WEIR compare v.yaml --seeds 2 -o out"),
      testing::ContainsRegex("copy \\(us\\) .*drops +trims\nroce .* 0 +0\nuec .* 0 +[1-9]"));
  EXPECT_THAT(column("variant"), testing::ElementsAre("roce", "roce", "uec", "uec", "tcp", "tcp"));
  EXPECT_THAT(text_of(path("out/report.html")), HasSubstr("3 variants"));
  EXPECT_THAT(script("$WEIR compare v.yaml --set variant=uec -o same").errors,
              HasSubstr("chooses one variant, and this takes them all"));

  write("v.yaml", std::string(kStudiedIncast) + "variants:\n  bad: transport.paths=4");
  const Outcome check = script("$WEIR check v.yaml");
  EXPECT_EQ(check.status, 2);
  EXPECT_THAT(check.output + check.errors, HasSubstr("v.yaml:4"));
}

TEST_F(Compare, APolicyDoesNotDifferFromItself) {
  const std::string disjoint =
      succeed("$WEIR compare s.yaml shallow.yaml shallow.yaml --disjoint-seeds -o out");
  EXPECT_THAT(disjoint, testing::AllOf(HasSubstr("10 seeds are too few to tell them apart: the "
                                                 "change from shallow to shallow #2 could be -"),
                                       Not(HasSubstr("better")), Not(HasSubstr("worse"))));
  EXPECT_EQ(column("seed").back(), "20");
  EXPECT_NE(column("duration_us")[0], column("duration_us")[10]);
  EXPECT_THAT(succeed("$WEIR compare s.yaml deep.yaml deep.yaml"),
              HasSubstr("is the same on every seed"));
}

TEST_F(Compare, APolicyWhoseRunsFailIsNotRanked) {
  write("lossy.yaml",
        "classes: [{name: training, lossless: false, cc: none, pfc: {threshold: 10KB}}]");
  const Outcome outcome =
      script("$WEIR compare s.yaml deep.yaml lossy.yaml --seeds 2 --set transport.retries=0");
  EXPECT_EQ(outcome.status, 1) << outcome.errors;
  EXPECT_THAT(
      outcome.output,
      HasSubstr(
          "lossy cannot be compared with deep, since a run has no result. 2 of 4 runs failed."));
}

TEST_F(Compare, ALaterPolicysWarningsAreShownAndALoserIsNotCalledBest) {
  write("quits.yaml", "controller: {kind: external, command: [sh, quits.sh]}");
  write("quits.sh", "read line; echo '{\"round\": 0}'");
  const Outcome outcome =
      script("$WEIR compare s.yaml deep.yaml shallow.yaml quits.yaml --seeds 4");
  EXPECT_THAT(outcome.output + outcome.errors,
              testing::AllOf(testing::ContainsRegex("quits, seed 1[^\n]*tuner"),
                             HasSubstr("some of these have no objective"),
                             // A clause would follow the figure if another had a lower one.
                             testing::ContainsRegex(
                                 "deep ranks first, with a mean duration of [0-9.]+ us\\. ")));
}

TEST_F(Compare, BadRequestsAreRefused) {
  write("bad.yaml", "classes:\n- {name: a, dscp: 99}");
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "nothing to compare"},
           {"deep.yaml bad.yaml", "bad.yaml:2"},
           {"absent.yaml", "cannot read absent.yaml"},
           {"deep.yaml --seeds 1", "no confidence interval"}}) {
    const Outcome outcome = script("$WEIR compare s.yaml " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }
}

class PairedCompare : public Compare {
 protected:
  void SetUp() override { require_lab(); }
};

TEST_F(PairedCompare, TheLabRanksThemTheSameAndItsRunsReplay) {
  EXPECT_THAT(succeed("$WEIR compare s.yaml shallow.yaml deep.yaml --seeds 3 --paired -o out"),
              HasSubstr("The lab ranks them the same."));
  EXPECT_EQ(column("backend")[3], "lab");
  EXPECT_GT(notes("out/" + column("run")[3])["counters"].size(), 0);
  EXPECT_EQ(succeed("$WEIR replay out/" + column("run")[3]), "The lab gives the same result.\n");
}

class Replay : public StudyTest {};

TEST_F(Replay, ItFindsTheSameOrNamesWhatDiffers) {
  EXPECT_EQ(
      succeed(
          "$WEIR sim s.yaml -o out >/dev/null; sed -i 's/$/\\r/' out/*; $WEIR replay out -o again"),
      "The simulation gives the same result.\n");
  EXPECT_EQ(figure("duration_us", "again"), figure("duration_us"));
  const Outcome edited =
      script(R"(sed -i 's/"cnps": /&9/' out/result.json; sed -i '3s/copy/other/' out/flows.csv
                                   sed -i 's/"weir": "/&old-/' out/run.json; $WEIR replay out)");
  EXPECT_EQ(edited.status, 3);
  EXPECT_THAT(edited.output, testing::AllOf(HasSubstr("fabric.cnps was 9"),
                                            HasSubstr("flows.csv differs from line 3"),
                                            HasSubstr("weir was \"old-")));
}

TEST_F(Replay, ItRefusesWhatItCannotRepeatOrWouldDestroy) {
  succeed("$WEIR sim s.yaml -o out");
  EXPECT_THAT(script("$WEIR replay out -o out/.").errors,
              HasSubstr("would replace the stored run"));
  EXPECT_THAT(script("$WEIR replay .").errors, HasSubstr("holds no run"));
  write("out/run.json", R"({"lab": {"clock": "wall", "slowdown": 2000}})");
  EXPECT_THAT(script("$WEIR replay out").errors, HasSubstr("wall clock"));
}

}  // namespace
}  // namespace weir::test
