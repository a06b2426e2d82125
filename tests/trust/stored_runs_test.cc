#include "trust/trust_test.h"
#include "weir/experiments/runs/run_request.h"

namespace weir::test {
namespace {

class StoredRuns : public TrustTest {};

TEST_F(StoredRuns, ATunerIsRunOnlyByAReplayThatAsksForIt) {
  write("tuner.sh",
        R"(touch ran; n=0; while read -r _; do echo "{\"round\": $n}"; n=$((n+1)); done)");
  succeed(R"($WEIR sim s.yaml -o out --set 'policy.controller={kind: external, reply_within: 60s,
               command: [sh, tuner.sh, "\e[2K"]}'; rm ran)");
  const std::string said = refusal("$WEIR replay out");
  EXPECT_THAT(said, HasSubstr("would run the tuner `sh tuner.sh ?[2K`"));
  EXPECT_THAT(said, HasSubstr("add --run-code"));
  succeed("$WEIR report out; $WEIR explain out; $WEIR check out/scenario.yaml");
  EXPECT_FALSE(std::filesystem::exists(path("ran")));
  EXPECT_THAT(succeed("$WEIR replay out --run-code"), HasSubstr("gives the same result"));
  EXPECT_TRUE(std::filesystem::exists(path("ran")));
}

TEST_F(StoredRuns, AReplayKeepsToTheLabsLimits) {
  succeed(R"($WEIR sim s.yaml -o out --set topology.hosts=257
             sed -i 's/"sim"/"lab"/' out/result.json)");
  EXPECT_THAT(refusal("$WEIR replay out"), HasSubstr("the lab holds 256 hosts"));
}

TEST_F(StoredRuns, AReplayPrintsNoControlCharacterOfTheirs) {
  succeed(R"($WEIR sim s.yaml -o out; sed -i 's/"drops"/"\\u001b[2J"/' out/result.json)");
  const std::string said = script("$WEIR replay out").output;
  EXPECT_THAT(said, HasSubstr("?[2J was 0"));
  EXPECT_THAT(said, Not(HasSubstr("\x1b")));
}

TEST_F(StoredRuns, AResultThatIsNestedTooDeeplyIsRefused) {
  std::string text = R"({"format": 1, "a":)";
  for (int depth = 0; depth < 1000; ++depth) text += R"({"a":)";
  write("out/result.json", text + '1' + std::string(1001, '}'));
  EXPECT_THAT(refusal("$WEIR explain out"), HasSubstr("nested too deeply"));
}

TEST_F(StoredRuns, AKeyInAnIndexNamesNoOtherFolder) {
  succeed(R"($WEIR sweep s.yaml -o out; $WEIR sim s.yaml -o other --set workloads.0.name=secret
             sqlite3 out/sweep.db "UPDATE plan SET run = '../../other'" \
                                  "UPDATE runs SET run = '../../other'"; $WEIR report out)");
  const std::string report = text_of(path("out/report.html"));
  EXPECT_NE(report.find("is not the key of a run"), std::string::npos);
  EXPECT_EQ(report.find("secret"), std::string::npos);
}

TEST_F(StoredRuns, AKeyInATaskNamesNoOtherFolder) {
  // The hash is of the simulator beside this program, which is one folder down as weir is.
  const nlohmann::json run{{"key", "../../elsewhere/run"},
                           {"seed", 1},
                           {"scenario", "\nseed: 1\n"},
                           {"build", experiments::RunRequest{}.build()}};
  write("out/.slurm/batch/0.json",
        nlohmann::json{{"keeps_details", true}, {"runs", nlohmann::json::array({run})}}.dump());
  EXPECT_THAT(refusal("$WEIR sweep-task out/.slurm/batch/0.json"),
              HasSubstr("is not the key of a run"));
  EXPECT_TRUE(is_elsewhere_untouched());
}

TEST_F(StoredRuns, AnIndexRunsNoViewOrTriggerOfItsOwn) {
  succeed(R"($WEIR sweep s.yaml -o out; sqlite3 out/sweep.db \
               "CREATE TRIGGER t AFTER INSERT ON sweep BEGIN SELECT raise(ABORT, 'ran'); END"
             $WEIR sweep s.yaml -o out; sqlite3 out/sweep.db \
               'ALTER TABLE sweep RENAME TO old; CREATE VIEW sweep AS SELECT * FROM old')");
  EXPECT_THAT(refusal("$WEIR report out"), HasSubstr("sweep.db is damaged"));
}

}  // namespace
}  // namespace weir::test
