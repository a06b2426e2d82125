#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

constexpr const char* kIncast = R"(topology: {kind: star, hosts: 4}
policy: {controller: {objective: {queue_delay_p99: 40us}}}
workloads: [{name: incast, kind: incast, receiver: h0, size: 10MB}]
)";

class Tune : public CommandTest {
 protected:
  Outcome tune(const Arguments& extra = {}) {
    Arguments arguments{"tune", write("s.yaml", kIncast), "-o", path("best.yaml"), "--seeds", "1"};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    return weir(arguments);
  }
};

TEST_F(Tune, WritesAPolicyThatMeetsTheObjectiveWhichTheDefaultsMiss) {
  ASSERT_EQ(run({"sim"}, kIncast).status, 0);
  EXPECT_EQ(figure("classes.training.objective_met"), 0);
  const Outcome outcome = tune({"--set", "policy.controller.kind=adaptive"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(weir({"check", path("best.yaml")}).status, 0);
  ASSERT_EQ(run({"sim"}, kIncast, {"--set", "policy=" + path("best.yaml")}).status, 0);
  EXPECT_EQ(figure("classes.training.objective_met"), 1);
  EXPECT_EQ(figure("changes"), 0);
  EXPECT_THAT(outcome.output,
              HasSubstr(" " + std::to_string(static_cast<int>(figure("duration_us"))) + "."));
  EXPECT_EQ(shell("ls -A tmp").output, "");
}

TEST_F(Tune, SaysSoWhenNothingMeetsTheObjectiveAndKeepsOtherFiles) {
  const Outcome outcome = tune({"--set", "policy.controller.objective.queue_delay_p99=10ns"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output,
              ::testing::StartsWith("No static setting meets the objective. The nearest"));
  write("best.yaml", "classes: []\n");
  EXPECT_EQ(tune().status, 2);
  EXPECT_EQ(text_of(path("best.yaml")), "classes: []\n");
}

TEST_F(Tune, ItSearchesTheLeversThatThePolicyHasOn) {
  const std::string demo = write("demo.yaml", shipped("demo"));
  const Outcome outcome = weir({"tune", demo, "--set", "workloads.job.iterations=25", "--levers",
                                "nics,paths", "--seeds", "1", "-o", path("best.yaml")});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("placement"));
  ASSERT_EQ(run({"sim"}, shipped("demo"), {"--set", "policy=" + path("best.yaml")}).status, 0);
  EXPECT_GT(figure("moves"), 0);
  EXPECT_EQ(figure("changes"), 0);
}

TEST_F(Tune, TheBenchmarksPrintTheirTables) {
  const std::string phases = R"(topology: {kind: star, hosts: 4}
workloads:
  - {name: a, kind: incast, receiver: h0, size: 200KB}
  - {name: b, kind: all-to-all, size: 200KB, after: a})";
  const Outcome suite = weir({"bench", "tuners", write("two.yaml", phases), "--seeds", "2"});
  ASSERT_EQ(suite.status, 0) << suite.errors;
  for (const char* title : {"| Best static |", "| stepper |"})
    EXPECT_THAT(suite.output, HasSubstr(title));
  EXPECT_THAT(weir({"bench", "round", "--ports", "128", "--rounds", "3"}).output,
              HasSubstr("adaptive and both levers"));
  EXPECT_THAT(weir({"bench", "round", "--switches", "8", "--rounds", "3"}).output,
              HasSubstr("to decode"));
  const std::string job =
      write("job.yaml", shipped("demo") + "minimise: workloads.job.settled_iteration_us\n");
  EXPECT_THAT(weir({"bench", "learning", job, "--no-search", "--seeds", "2", "--fast"}).output,
              HasSubstr("| job | "));
}

class ExternalTuner : public CommandTest {
 protected:
  // The script gets each round's telemetry as `t`, after the greeting has been answered.
  Outcome with_script(const std::string& body, const std::string& bound = "5s") {
    write("t.py",
          "import json, sys, time\nsys.stdin.readline()\nprint('{\"round\": 0}', flush=True)\n"
          "def say(**reply): print(json.dumps({'round': t['round'], **reply}), flush=True)\n"
          "for line in sys.stdin:\n  t = json.loads(line)\n  " +
              body + "\n");
    return run({"sim"}, std::string(kSmallIncast) +
                            "policy: {controller: {kind: external, command: [python3, t.py], "
                            "interval: 50us, reply_within: " +
                            bound + "}}");
  }
};

TEST_F(ExternalTuner, TheExampleShortensTheQueue) {
  const Arguments deep{"--set", "policy.classes.training.ecn={kmin: 2MB, kmax: 4MB}"};
  ASSERT_EQ(run({"sim"}, kIncast, deep).status, 0);
  const double untuned = figure("queue_delay_p99_us");
  Arguments tuned = deep;
  tuned.insert(tuned.end(), {"--set",
                             "policy.controller={kind: external, interval: 20us, objective: "
                             "{queue_delay_p99: 40us}, command: [python3, " +
                                 source_path("sdn-controller/examples/tuner.py").string() + "]}"});
  ASSERT_EQ(run({"sim"}, kIncast, tuned).status, 0);
  EXPECT_LT(figure("queue_delay_p99_us"), untuned * 0.75);
  EXPECT_EQ(figure("alarms"), 0);
  EXPECT_THAT(text_of(path("out/decisions.csv")), HasSubstr("packets were late"));
}

TEST_F(ExternalTuner, ItsProposalsPassTheGuardsAndItsTextStaysText) {
  ASSERT_EQ(with_script("say(thresholds=[{'port': q['port'], 'class': 0, 'kmin_bytes': 9e6, "
                        "'reason': '=1+1'} for q in t['queues'][:1]],"
                        " flows=[{'flow': f['flow'], 'limit_bps': 1e10} for f in t['flows']])")
                .status,
            0);
  EXPECT_EQ(figure("changes"), 0);
  EXPECT_THAT(text_of(path("out/decisions.csv")),
              HasSubstr("'=1+1; refused: kmin (9MB) is above kmax"));
  EXPECT_EQ(figure("paces"), 2);
  EXPECT_GT(figure("duration_us"), 600);
}

TEST_F(ExternalTuner, OneThatHangsDiesOrBabblesCostsOnlyItsChanges) {
  ASSERT_EQ(run({"sim"}, kSmallIncast).status, 0);
  const double untuned = figure("duration_us");
  for (const auto& [body, complaint] :
       {std::pair("time.sleep(60)", "waited 0.5 s for the tuner"),
        std::pair("sys.exit(7)", "the last thresholds stay"),
        std::pair("print('hello', flush=True)", "the tuner wrote \"hello\""),
        std::pair("say(threshold=[])", "unknown key \"threshold\""),
        std::pair("say(thresholds=[{'port': 999, 'class': 0}])", "not in this round's samples"),
        std::pair("print('[' * 100000, flush=True)", "not a JSON object")}) {
    const Outcome outcome = with_script(body, "500ms");
    EXPECT_EQ(outcome.status, 0) << body;
    EXPECT_THAT(outcome.errors, HasSubstr(complaint));
    EXPECT_EQ(figure("duration_us"), untuned) << body;
  }
}

TEST_F(ExternalTuner, ItMaySaveItsWorkWhenItsInputEnds) {
  ASSERT_EQ(with_script("say()\ntime.sleep(0.2)\nopen('model', 'w').write('saved')").status, 0);
  EXPECT_EQ(text_of(path("model")), "saved");
}

TEST_F(ExternalTuner, OneThatCannotStartStopsTheRun) {
  const Outcome missing =
      run({"sim"}, kSmallIncast,
          {"--set", "policy.controller={kind: external, command: no-such-tuner}"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.errors, HasSubstr("'no-such-tuner' is not a program"));
  const Outcome mute =
      run({"sim"}, kSmallIncast, {"--set", "policy.controller={kind: external, command: 'true'}"});
  EXPECT_EQ(mute.status, 1);
  EXPECT_THAT(mute.errors, HasSubstr("true did not start"));
}

}  // namespace
}  // namespace weir::test
