// The files of tests/data/format-1 stand for those that users have kept. Never make them anew.
#include <gmock/gmock.h>

#include <sstream>

#include "support/command_test.h"
#include "weir/agent/daemon/config/state_folder.h"
#include "weir/experiments/sweep/index.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/scenario_file.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

class FormatOne : public CommandTest {
 protected:
  FormatOne() {
    std::filesystem::copy(source_path("tests/data/format-1"), path(""),
                          std::filesystem::copy_options::recursive);
    EXPECT_EQ(shell("mkdir -m 700 sweep state; mv sweep.db sweep; "
                    "mv agent-state.json state/state.json")
                  .status,
              0);
  }

  void expect_too_new(const std::string& command) const {
    const Outcome outcome = shell("$WEIR " + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.output + outcome.errors, HasSubstr("upgrade Weir")) << command;
  }
  // With a key that this release does not know, as a later one would have.
  void advance_yaml(const std::string& file) const {
    ASSERT_EQ(shell("sed -i 's/^version: 1/novelty: 1\\nversion: 2/' " + file).status, 0);
  }
  void advance_json(const std::string& file) const {
    nlohmann::json json = nlohmann::json::parse(text_of(path(file)));
    json["format"] = 2;
    write(file, json.dump());
  }
  std::vector<std::string> columns_of(const std::string& file) const {
    std::istringstream lines(text_of(path(file)));
    std::string header;
    std::getline(lines, header);
    std::istringstream cells(header);
    std::vector<std::string> names;
    for (std::string name; std::getline(cells, name, ',');) names.push_back(name);
    return names;
  }
};

TEST_F(FormatOne, ARecordingOfCountersIsExplained) {
  EXPECT_THAT(shell("$WEIR explain counters.jsonl").output,
              HasSubstr("1. Pause storm at leaf0 Ethernet0 (to h0), queue 3: for 500 ms"));
  ASSERT_EQ(shell(R"(sed -i '1s/"format":1/"format":2/' counters.jsonl)").status, 0);
  expect_too_new("explain counters.jsonl");
}

TEST_F(FormatOne, AScenarioOpensWhole) {
  const Scenario scenario = formats::load_scenario(path("scenario.yaml")).scenario;
  EXPECT_EQ(scenario.topology.host_count(), 8);
  EXPECT_EQ(scenario.topology.switch_count(), 4);
  EXPECT_EQ(scenario.memory.size, 32_MB);
  EXPECT_EQ(scenario.policy.classes.size(), 2);
  EXPECT_EQ(scenario.policy.controller.kind, ControllerKind::adaptive);
  EXPECT_EQ(scenario.workloads.size(), 3);
  EXPECT_EQ(scenario.faults.size(), 2);
  EXPECT_EQ(scenario.expectations.size(), 1);
}

TEST_F(FormatOne, ALaterScenarioIsRefused) {
  advance_yaml("scenario.yaml");
  expect_too_new("check scenario.yaml");
  expect_too_new("sim scenario.yaml -o out");
}

TEST_F(FormatOne, APolicyOpensWhole) {
  const Policy policy = formats::parse_policy(text_of(path("policy.yaml")), "policy.yaml");
  ASSERT_EQ(policy.classes.size(), 2);
  EXPECT_EQ(policy.classes[0].dscp, 26);
  EXPECT_EQ(policy.classes[0].cc, RateControl::dcqcn);
  EXPECT_EQ(policy.classes[1].priority, 1);
  EXPECT_EQ(policy.classes[1].max_rate, 10_Gbps);
  EXPECT_EQ(policy.classes[1].max_flow_rate, 1_Gbps);
  EXPECT_EQ(policy.classes[1].rules.at(1).cgroup, "system.slice/backup.service");
  EXPECT_EQ(policy.cnp_dscp, 40);
  EXPECT_EQ(policy.controller.interval, 50_us);
}

TEST_F(FormatOne, ALaterPolicyIsRefused) {
  advance_yaml("policy.yaml");
  expect_too_new("check policy.yaml");
  expect_too_new("sim scenario.yaml --set policy=policy.yaml -o out");
}

TEST_F(FormatOne, ARunOpensWhole) {
  for (const std::string_view name : formats::kRunFolderFiles)
    EXPECT_TRUE(std::filesystem::exists(path("run/" + std::string(name)))) << name;
  EXPECT_EQ(figure("flows.completed", "run"), 3);
  const Outcome explained = shell("$WEIR explain run --port sw0-h0");
  EXPECT_EQ(explained.status, 0) << explained.errors;
  EXPECT_THAT(explained.output, HasSubstr("sw0-h0"));
  const Outcome reported = shell("$WEIR report run");
  ASSERT_EQ(reported.status, 0) << reported.errors;
  const std::string report = text_of(path("run/report.html"));
  for (const char* section : {"\"Queues\"", "\"Pauses\"", "\"Flows\"", "\"Scenario\""})
    EXPECT_NE(report.find(section), std::string::npos) << section;
}

TEST_F(FormatOne, ARunMadeAgainHasEveryFigureAndColumnThatItHad) {
  // The figures themselves may change with the model.
  const Outcome replayed = shell("$WEIR replay run -o again");
  ASSERT_THAT(replayed.status, ::testing::AnyOf(0, 3)) << replayed.errors;
  const formats::StoredRun before = formats::read_run(path("run"));
  const formats::StoredRun now = formats::read_run(path("again"));
  for (const auto& [name, value] : before.metrics.values())
    EXPECT_TRUE(now.metrics.values().contains(name)) << name;
  for (const std::string_view name : formats::kRunFolderFiles) {
    if (!name.ends_with(".csv")) continue;
    const std::string file(name);
    EXPECT_THAT(columns_of("again/" + file), IsSupersetOf(columns_of("run/" + file))) << file;
  }
}

TEST_F(FormatOne, ALaterRunIsRefused) {
  advance_yaml("run/scenario.yaml");
  expect_too_new("replay run");
  advance_json("run/incidents.json");
  expect_too_new("explain run");
  advance_json("run/result.json");
  expect_too_new("report run");
}

TEST_F(FormatOne, ASweepOpensWhole) {
  const experiments::SweepResults results = experiments::SweepIndex(path("sweep"), false).results();
  EXPECT_EQ(results.design().axes.at(0).key, "topology.rate");
  ASSERT_EQ(results.runs().size(), 2);
  for (const auto& run : results.runs()) EXPECT_EQ(run.status, experiments::RunStatus::ok);
  EXPECT_GT(results.values(0, "duration_us").at(0), results.values(1, "duration_us").at(0));
}

TEST_F(FormatOne, ALaterSweepIsRefusedAndLeftAsItIs) {
  ASSERT_EQ(shell("sqlite3 sweep/sweep.db 'PRAGMA user_version = 2'; cp sweep/sweep.db .").status,
            0);
  expect_too_new("report sweep");
  expect_too_new("sweep scenario.yaml -o sweep");
  EXPECT_EQ(shell("cmp sweep.db sweep/sweep.db").status, 0);
}

TEST_F(FormatOne, AnAgentsStateOpensWhole) {
  const nlohmann::json stored = nlohmann::json::parse(text_of(path("state/state.json")));
  agent::StateFolder folder(path("state"));
  EXPECT_EQ(formats::parse_policy(folder.state().policy.value().text, "p").classes.at(0).dscp, 8);
  folder.erase();
  folder.save();
  // All that it held is written back; a later release may add to that.
  for (const auto& step :
       nlohmann::json::diff(stored, nlohmann::json::parse(text_of(path("state/state.json")))))
    EXPECT_EQ(step["op"], "add") << step;
}

TEST_F(FormatOne, ALaterStateIsRefused) {
  advance_json("state/state.json");
  expect_too_new("agent status --state state");
}

}  // namespace
}  // namespace weir::test
