#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/scenarios.h"
#include "weir/core/error.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/text/csv.h"
#include "weir/os/files.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string& stored() {
  static const std::string text = text_of(source_path("tests/data/format-1/scenario.yaml"));
  return text;
}

std::string resolved(const std::string& yaml, const Overrides& overrides = {}) {
  return formats::parse_scenario(yaml, "s.yaml", overrides).resolved;
}

std::string error_of(const std::string& yaml, const Overrides& overrides = {}) {
  try {
    scenario_of(yaml, overrides);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Scenario, ALineOfEndlessSpacesIsRefused) {
  EXPECT_THAT(error_of(kOneFlow + std::string("seed: [1]") + std::string(200'000, ' ')),
              StartsWith("s.yaml:4: this line has over 1,000 spaces"));
}

TEST(Scenario, ReadsEverySection) {
  const Scenario scenario = scenario_of(stored());
  EXPECT_EQ(scenario.topology.host_count(), 8);
  EXPECT_EQ(scenario.topology.switch_count(), 4);
  const TrafficClass& backup = scenario.policy.classes.at(1);
  EXPECT_EQ(backup.rules, std::vector{Match::port(IpProtocol::tcp, 5201)});
  EXPECT_EQ(backup.max_rate, 10_Gbps);
  EXPECT_FALSE(backup.lossless || backup.marks);
  EXPECT_EQ(scenario.policy.classes[0].tuning.ecn.kmax->size, 1600_KB);
  EXPECT_EQ(scenario.workloads.at(1).start, 200_us);
  EXPECT_EQ(scenario.topology.port_name(scenario.faults.at(0).ports.at(0)), "leaf0-spine1");
  EXPECT_EQ(scenario.expectations.at(0).metric, "fabric.drops");
}

TEST(Scenario, TheResolvedFormResolvesToItself) {
  for (const std::string& yaml : {stored(), std::string(kOneFlow)}) {
    EXPECT_EQ(resolved(resolved(yaml)), resolved(yaml));
  }
  const std::string odd = "a: \"b\", <c> \\ #d \u00e9";
  const Overrides rename{"workloads.one.name='" + odd + "'"};
  EXPECT_EQ(scenario_of(resolved(kOneFlow, rename)).workloads[0].name, odd);
}

TEST(Scenario, ThresholdsMayBeTimesOfTheLinkOrAPreset) {
  const auto at_400g = [](const std::string& setting) {
    return initial_thresholds(scenario_of(resolved(kOneFlow, {setting})).policy.classes.at(0),
                              400_Gbps);
  };
  EXPECT_EQ(at_400g("policy.classes.training.ecn={kmin: 10us, kmax: 1MB}"),
            (Thresholds{500_KB, 1_MB, 0.2, 0.125}));
  EXPECT_EQ(at_400g("policy.controller.preset=dcqcn"), (Thresholds{5_KB, 200_KB, 0.01, 0.125}));
  EXPECT_EQ(at_400g("policy.controller.kind=adaptive"), (Thresholds{200_KB, 200_KB, 0.2, 0.125}));
}

TEST(Scenario, ALonePolicyIsNotHeldToOneLinkRate) {
  EXPECT_NO_THROW(formats::parse_policy(
      "classes: [{name: a, ecn: {kmin: 3MB}, dcqcn: {min_rate: 200G}}]", "p.yaml"));
  EXPECT_THROW(formats::parse_policy("classes: [{name: a, ecn: {kmin: 3MB, kmax: 2MB}}]", "p.yaml"),
               InputError);
}

TEST(Scenario, DefaultThresholdsFollowEachLinksRate) {
  const TrafficClass training = scenario_of(kOneFlow).policy.classes.at(0);
  EXPECT_EQ(initial_thresholds(training, 25_Gbps).kmin, 100_KB);
  EXPECT_EQ(initial_thresholds(training, 400_Gbps).kmax, 6400_KB);
}

TEST(Scenario, OversubscriptionSetsTheUplinks) {
  const Topology topology = scenario_of(stored(), {"topology.oversubscription=4:1"}).topology;
  EXPECT_EQ(topology.port(topology.port_count() - 1).link.rate, 50_Gbps);
}

struct Mistake {
  const char* name;
  const char* original;
  const char* replacement;
  const char* place;
  const char* remedy;
};

class Mistakes : public ::testing::TestWithParam<Mistake> {};

TEST_P(Mistakes, AreRefusedWithTheirLineAndARemedy) {
  const Mistake& mistake = GetParam();
  ASSERT_THAT(stored(), HasSubstr(mistake.original));
  const std::string error =
      error_of(boost::replace_first_copy(stored(), mistake.original, mistake.replacement));
  EXPECT_THAT(error, StartsWith(mistake.place));
  EXPECT_THAT(error, HasSubstr(mistake.remedy));
}

INSTANTIATE_TEST_SUITE_P(
    Scenario, Mistakes,
    ::testing::Values(
        Mistake{"UnknownKey", "spines:", "spins:", "s.yaml:6:", "did you mean 'spines'?"},
        Mistake{"MisspeltKind", "  kind: leaf", "  knd: leaf", "s.yaml:4:", "did you mean 'kind'?"},
        Mistake{"KeyOfAnotherKind", "  spines: 2", "  hosts: 2", "s.yaml:6:", "use one of"},
        Mistake{"MissingUnit", "32MB", "32", "s.yaml:10:", "has no unit; add one of B, KB"},
        Mistake{"DuplicateKey", "  mtu: 4096", "  rate: 1Gbps",
                "s.yaml:11:", "first given at s.yaml:8"},
        Mistake{"KminAboveKmax", "400KB", "2MB", "s.yaml:20:", "lower kmin or raise kmax"},
        Mistake{"KminAboveDefault", "400KB, kmax: 1600KB", "2MB",
                "s.yaml:20:", "follows the link rate"},
        Mistake{"UnknownHost", "h4, h5", "h4, h9", "s.yaml:33:", "use one of h0 to h7"},
        Mistake{"SwitchAsHost", "src: h7", "src: leaf0", "s.yaml:36:", "use one of h0 to h7"},
        Mistake{"SenderIsReceiver", "h4, h5", "h4, h0", "s.yaml:33:", "remove it from the senders"},
        Mistake{"NoSuchLink", "[h1, leaf0]", "[h1, leaf1]", "s.yaml:39:", "such as [h1, leaf0]"},
        Mistake{"SharedPriority", "priority: 1", "priority: 3", "s.yaml:25:", "one of its own"},
        Mistake{"NoPoolLeft", "32MB", "100KB", "s.yaml:10:", "raise the buffer"},
        Mistake{"IdleSetting", "max_rate: 10Gbps", "dcqcn: {gain: 0.1}", "s.yaml:26:", "no effect"},
        Mistake{"UnknownMetric", "{drops:", "{drop:", "s.yaml:40:", "did you mean 'drops'?"},
        Mistake{"LaterFormat", "version: 1", "version: 2\nnew: key", "s.yaml:1:", "upgrade Weir"},
        Mistake{"Tab", "  delay", "\tdelay", "s.yaml:9:", "not tabs"},
        Mistake{"OpenQuote", "\"<= 100\"", "\"<= 100", "s.yaml:4", "brackets and quotes"},
        Mistake{"UnquotedBound", "\"<= 100\"}", "!= 0}", "s.yaml:40:", "in quotes"},
        Mistake{"EmptyBound", "\"<= 100\"", "null", "s.yaml:40:", "give it a value"},
        Mistake{"TooManyFlows", "iterations: 2", "iterations: 99999, queue_pairs: 64",
                "s.yaml:32:", "flows, and the limit"},
        Mistake{"UnevenHalves", "ring, hosts: all", "halving-doubling, hosts: h0-h5",
                "s.yaml:32:", "use ring or tree"},
        Mistake{"UnevenGroups", "hosts: all", "group_size: 3", "s.yaml:32:", "a divisor of 8"},
        Mistake{"AfterNothing", "start: 200us", "after: probes", "s.yaml:33:", "list it first"},
        Mistake{"SlowPoll", "  controller:", "  watchdog: {detect: 1ms, poll: 2ms}\n  controller:",
                "s.yaml:27:", "no longer than"},
        Mistake{"StormBetweenSamples", "kind: adaptive",
                "kind: adaptive\n    guards: {storm_after: 50us}",
                "s.yaml:29:", "no shorter than `interval`"},
        Mistake{"TenantsWithoutPacing", "kind: adaptive",
                "kind: adaptive\n    tenants: [{name: a, hosts: h0, share: 1}]",
                "s.yaml:29:", "unless pacing is on"},
        Mistake{"HostOfTwoTenants", "kind: adaptive",
                "kind: adaptive\n    pacing: on\n    tenants: [{name: a, hosts: h0-h1, share: "
                "0.5}, {name: b, hosts: h1, share: 0.5}]",
                "s.yaml:30:", "give each host to one"},
        Mistake{"HostAsCanary", "kind: adaptive",
                "kind: adaptive\n    mode: canary\n    switches: [h0]",
                "s.yaml:30:", "name a switch"},
        Mistake{"ShellCommand", "kind: adaptive", "kind: external\n    command: python3 t.py",
                "s.yaml:29:", "write it as a list"},
        Mistake{"PresetBesideThresholds", "kind: adaptive", "kind: adaptive\n    preset: hpcc",
                "s.yaml:20:", "no effect"},
        Mistake{"TooManyHosts", "per_leaf: 4", "per_leaf: 60000", "s.yaml:3:", "the limits are"}),
    [](const auto& test) { return test.param.name; });

TEST(Scenario, RefusesNothingToRunAndRunawayAliases) {
  EXPECT_THAT(error_of(kOneFlow, {"workloads=[]"}), HasSubstr("nothing to run"));
  EXPECT_THAT(error_of("# only a comment\n"), HasSubstr("s.yaml:1: this file has no keys"));
  EXPECT_THAT(error_of("a: " + std::string(5000, '[')), StartsWith("s.yaml:1:"));
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    const std::string last = "*a" + std::to_string(i - 1);
    bomb +=
        (std::ostringstream() << 'a' << i << ": &a" << i << " [" << last << ", " << last << "]\n")
            .str();
  }
  EXPECT_THAT(error_of(bomb), HasSubstr("aliases expand"));
}

TEST(Scenario, RefusesGraphsAndProgramsThatCannotWork) {
  const auto custom = [](const std::string& links) {
    return error_of(
        kOneFlow, {"topology={kind: custom, hosts: 2, switches: [a, b], links: [" + links + "]}"});
  };
  EXPECT_EQ(custom("[h0, a], [h1, b], {link: [a, b], rate: 1Gbps}"), "no error");
  EXPECT_THAT(custom("[h0, a], [h1, b]"), HasSubstr("no path of switches leads from a to b"));
  EXPECT_THAT(custom("[h0, a], [a, b]"), HasSubstr("h1 has no link"));
  EXPECT_THAT(custom("[h0, h1]"), HasSubstr("joins a switch"));
  EXPECT_THAT(error_of(kOneFlow, {"workloads=[{kind: program, ranks: {h0: [{receive: h1}]}}]"}),
              HasSubstr("add a send to the steps of h1"));
}

TEST(Scenario, DcqcnPresetsCanBeAdjusted) {
  const auto dcqcn = [](const std::string& yaml) {
    return scenario_of(kOneFlow, {"policy.classes.training.dcqcn=" + yaml}).policy.classes[0].dcqcn;
  };
  EXPECT_EQ(dcqcn("nvidia").increase_period, 300_us);
  EXPECT_EQ(dcqcn("paper").increase_period, 55_us);
  EXPECT_EQ(dcqcn("{preset: paper, gain: 0.5}").fast_recovery_rounds, 5);
  EXPECT_EQ(dcqcn("{preset: paper, gain: 0.5}").gain, 0.5);
}

TEST(Overrides, MoveWhatFollowsThemInAResolvedScenarioToo) {
  const Topology topology = scenario_of(resolved(stored()), {"topology.rate=400Gbps"}).topology;
  EXPECT_EQ(topology.slowest_rate(), 400_Gbps);
}

TEST(Overrides, ReachDefaultsAndListItems) {
  const Scenario scenario =
      scenario_of(kOneFlow, {"policy.classes.training.ecn.kmin=100KB", "seed=9",
                             "workloads.one.flows.0.start=5us", "expect.fabric.cnps=>= 1"});
  EXPECT_EQ(scenario.policy.classes[0].tuning.ecn.kmin->size, 100_KB);
  EXPECT_EQ(scenario.seed, 9);
  EXPECT_EQ(scenario.workloads[0].pattern->build().steps()[0].amount, (5_us).count());
  EXPECT_EQ(scenario.expectations.at(0).relation, Expectation::Relation::at_least);
  EXPECT_TRUE(scenario_of(stored(), {"faults=null"}).faults.empty());
}

TEST(Overrides, MayTurnOffAFeatureThatTheFileConfigures) {
  const Overrides off{"policy.classes.training.cc=none", "policy.controller.kind=static"};
  EXPECT_THAT(resolved(resolved(stored()), off), Not(HasSubstr("preset")));
}

TEST(Overrides, AreNamedInTheirErrors) {
  EXPECT_THAT(error_of(kOneFlow, {"topology.rate=100"}), StartsWith("--set topology.rate=100: "));
  EXPECT_THAT(error_of(kOneFlow, {"topolgy.rate=1Gbps"}), HasSubstr("did you mean 'topology'?"));
  EXPECT_THAT(error_of(kOneFlow, {"workloads.on.start=0"}), HasSubstr("did you mean 'one'?"));
  EXPECT_THAT(error_of(kOneFlow, {"seed"}), HasSubstr("KEY=VALUE"));
}

class ScenarioFiles : public ::testing::Test {
 protected:
  formats::LoadedScenario load(const std::string& bytes) {
    os::write_file(folder.path() / "s.yaml", bytes);
    return formats::load_scenario(folder.path() / "s.yaml");
  }
  os::TemporaryFolder folder{"weir-test-"};
};

TEST_F(ScenarioFiles, ReadTheSameHoweverTheyWereSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char c : stored()) utf16 += {c, '\0'};
  for (const std::string& bytes :
       {"\xef\xbb\xbf" + boost::replace_all_copy(stored(), "\n", "\r\n"), utf16,
        boost::replace_all_copy(stored(), "  ", "\u00a0\u00a0"), "---\n" + stored() + "...\n",
        boost::replace_all_copy(stored(), "1us", "1 \xb5s")}) {
    const Scenario scenario = load(bytes).scenario;
    EXPECT_EQ(scenario.topology.port(0).link.delay, 1_us);
    EXPECT_EQ(scenario.expectations.at(0).bound, 100);
  }
}

TEST_F(ScenarioFiles, APolicyFileIsFoundBesideTheScenarioAndBlamedForItsOwnErrors) {
  const std::string yaml = std::string(kOneFlow) + "policy: p.yaml\n";
  os::write_file(folder.path() / "p.yaml", "version: 1\nclasses:\n  - {name: gold, dscp: 40}\n");
  EXPECT_EQ(load(yaml).scenario.policy.classes.at(0).priority, 5);
  EXPECT_THAT(load(yaml).resolved, HasSubstr("name: gold"));
  os::write_file(folder.path() / "p.yaml", "version: 1\nclasses:\n  - {name: gold, dscp: 64}\n");
  EXPECT_THAT([&] { load(yaml); }, ::testing::ThrowsMessage<InputError>(HasSubstr("p.yaml:3: ")));
}

TEST(Csv, UsersTextSurvivesAndIsNeverAFormula) {
  for (const std::string text : {"plain", "a,b", "say \"hi\"", "=1+1", "'quoted", "-x"}) {
    const std::string cell = formats::csv_text(text);
    EXPECT_THAT(std::string("=-"), Not(HasSubstr(cell.substr(0, 1))));
    EXPECT_EQ(formats::parse_csv("1," + cell + "\n").at(0), (formats::CsvRow{"1", text}));
  }
}

}  // namespace
}  // namespace weir::test
