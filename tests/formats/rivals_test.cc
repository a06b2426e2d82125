// The keys of the other transports and fabrics.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/scenarios.h"
#include "weir/core/error.h"
#include "weir/core/topology/deadlock.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/files.h"

namespace weir::test {
namespace {

const std::string kRivalFabric =
    "topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2}\n"
    "workloads: [{kind: all-reduce, size: 1MB}]\n";

std::string rival_refusal(const std::string& yaml, const Overrides& overrides = {}) try {
  scenario_of(yaml, overrides);
  return "";
} catch (const InputError& error) {
  return error.what();
}

TEST(RivalKeys, ASettingWithNoEffectIsRefusedAtItsLine) {
  for (const auto& [lines, remedy] : std::map<std::string, std::string>{
           {"transport: {kind: infinband}", "did you mean 'infiniband'?"},
           {"transport: {paths: 4}", "no effect under roce, only under uec"},
           {"transport: uec", "{kind: uec}"},
           {"transport: {kind: tcp, ecn: {kmin: 1KB}}", "under Cubic"},
           {"transport: {kind: infiniband, lane_buffer: 1KB}", "lane_buffer"},
           {"policy: {classes: [{name: a, cc: hpcc}]}\ntransport: {kind: uec}", "only under RoCE"},
           {"policy: {controller: {kind: adaptive}}\ntransport: {kind: tcp}", "only under RoCE"},
           {"switching: scheduled\ntransport: {kind: uec}", "remove one of the two"},
           {"switching: scheduled\npolicy: {classes: [{name: a, cc: hpcc}]}", "telemetry"},
           {"load_balancing: spray\nswitching: scheduled", "sprays cells"},
           {"load_balancing: {kind: spray, gap: 1us}", "unless the kind is flowlet"},
           {"variants: {a: {seed: 2}}", "KEY=VALUE"},
           {"variants: {a: uec}", "KEY=VALUE"}}) {
    EXPECT_THAT(rival_refusal(kRivalFabric + lines),
                testing::AllOf(testing::HasSubstr("s.yaml:3"), testing::HasSubstr(remedy)));
  }
  EXPECT_THAT(
      rival_refusal(kRivalFabric, {"topology={kind: star, hosts: 4}", "load_balancing=spray"}),
      testing::HasSubstr("no paths to choose among"));
  EXPECT_THAT(rival_refusal(kRivalFabric, {"workloads.0.switch_memory=1MB"}),
              testing::HasSubstr("in-network"));
  EXPECT_THAT(rival_refusal(kRivalFabric, {"workloads.0.algorithm=in-network",
                                           "policy.classes.training.cc=swift"}),
              testing::HasSubstr("no ACKs for swift"));
}

TEST(RivalKeys, ASettingThatMayBeIdleGetsAWarning) {
  const std::string hidden =
      "policy: {classes: [{name: a}, {name: b, priority: 1, match: any},"
      " {name: c, priority: 2, match: {tcp_port: 80}}]}";
  const std::string loss =
      "faults: [{kind: loss, link: [h0, leaf0], probability: 1%, frames: cnp}]";
  for (const auto& [lines, warning] : std::map<std::string, std::string>{
           {hidden, "no packet matches class 'c'"},
           {loss + "\ntransport: {kind: uec}", "loses CNPs"},
           {"transport: {kind: tcp, cc: dctcp, ecn: {kmin: 1MB}, queue: 50KB}", "never mark"}}) {
    EXPECT_THAT(scenario_of(kRivalFabric + lines).warnings,
                testing::ElementsAre(testing::HasSubstr(warning)));
  }
  EXPECT_TRUE(scenario_of(kRivalFabric + hidden, {"workloads.0.class=c"}).warnings.empty());
  for (const std::string& lines : std::vector<std::string>{
           loss, "transport: {kind: uec}",
           "transport: {kind: tcp}\npolicy: {classes: [{name: a, match: {tcp_port: 80}}]}"})
    EXPECT_TRUE(scenario_of(kRivalFabric + lines).warnings.empty()) << lines;
}

TEST(RivalKeys, OneOverrideMovesATunedScenarioToAnotherFabricAndItsResolvedFormRuns) {
  for (const std::string change :
       {"transport.kind=infiniband", "transport.kind=uec", "transport.kind=tcp",
        "switching=scheduled", "load_balancing=flowlet"}) {
    const formats::LoadedScenario loaded =
        formats::parse_scenario(shipped("checkpoint"), "s.yaml", Overrides{change});
    EXPECT_EQ(formats::parse_scenario(loaded.resolved, "s.yaml").resolved, loaded.resolved)
        << change;
  }
}

TEST(RivalKeys, AVariantComesBeforeOtherOverrides) {
  const std::string yaml = kRivalFabric + "variants: {ib: [transport.kind=infiniband, seed=5]}";
  EXPECT_EQ(scenario_of(yaml).transport.kind, TransportKind::roce);
  const Scenario chosen = scenario_of(yaml, {"seed=7", "variant=ib"});
  EXPECT_EQ(chosen.transport.kind, TransportKind::infiniband);
  EXPECT_EQ(chosen.seed, 7);
  EXPECT_THAT(rival_refusal(yaml, {"variant=ob"}), testing::HasSubstr("ib"));
}

TEST(RivalKeys, AVariantHasItsLineAndFolderButSetsKeysAsideAsAnOverrideDoes) {
  EXPECT_THAT(rival_refusal(kRivalFabric + "variants: {a: transport.knd=uec}", {"variant=a"}),
              testing::StartsWith("s.yaml:3: transport: unknown key"));
  const os::TemporaryFolder folder("weir-test-");
  os::write_file(folder.path() / "p.yaml", "classes: [{name: z, cc: hpcc}]");
  const std::string yaml = kRivalFabric + "variants: {a: [policy=p.yaml, transport.kind=uec]}";
  const Scenario chosen =
      formats::parse_scenario(yaml, folder.path() / "s.yaml", Overrides{"variant=a"}).scenario;
  EXPECT_EQ(chosen.policy.classes[0].name, "z");
  EXPECT_EQ(chosen.policy.classes[0].cc, RateControl::none);
}

// By Dally and Seitz's condition: no buffers wait for each other in a circle.
TEST(RivalRoutes, HaveNoCircleOfBuffersThoughTheyWouldOnOneLane) {
  const auto has_cycle = [](const std::string& topology, bool on_one_lane) {
    Scenario scenario =
        scenario_of(kRivalFabric, {"transport.kind=infiniband", "topology=" + topology});
    if (on_one_lane) scenario.switching.second_lanes = SwitchingSettings().second_lanes;
    Routing routing(scenario.topology);
    return !find_buffer_cycle(scenario.topology, routing, scenario.switching).empty();
  };
  for (int x = 2; x <= 7; ++x) {
    for (const char* rest : {"1", "3", "4, 2", "5, 6"}) {
      const std::string torus = fmt::format("{{kind: torus, size: [{}, {}]}}", x, rest);
      EXPECT_FALSE(has_cycle(torus, false)) << torus;
      EXPECT_EQ(has_cycle(torus, true), x > 4 || rest[0] == '5') << torus;
    }
  }
  const auto dragonfly = [](int groups, int spines, int links) {
    return fmt::format(
        "{{kind: dragonfly-plus, groups: {}, leaves_per_group: 2, spines_per_group: {}, "
        "hosts_per_leaf: 1, links_between_groups: {}}}",
        groups, spines, links);
  };
  for (int groups = 2; groups <= 6; ++groups) {
    for (int spines = 1; spines <= 4; ++spines) {
      for (int links = 1; links <= 5; ++links)
        EXPECT_FALSE(has_cycle(dragonfly(groups, spines, links), false))
            << dragonfly(groups, spines, links);
    }
  }
  EXPECT_TRUE(has_cycle(dragonfly(4, 2, 2), true));
}

}  // namespace
}  // namespace weir::test
