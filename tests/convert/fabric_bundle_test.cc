#include "convert/sonic_fabric_test.h"

namespace weir::test {
namespace {

class FabricBundle : public SonicFabricTest {
 protected:
  Outcome bundle(const std::string& policy, Arguments extra = {}) const {
    extra.insert(extra.begin(), {"export", "sonic", write("p.yaml", policy), "--from",
                                 saved(fabric), "-o", path("change")});
    return weir(extra);
  }
  Configs applied(Configs configs, const std::string& ending) const {
    for (auto& [name, config] : configs) {
      const std::string file = path(fmt::format("change/{}{}", name, ending));
      if (std::filesystem::exists(file)) config = config.patch(Json::parse(text_of(file)));
    }
    return configs;
  }
  // Its patches give that policy, and its rollbacks what there was.
  Configs expect_round_trip(const std::string& policy) const {
    const Outcome outcome = bundle(policy);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    const Configs after = applied(fabric, ".patch.json");
    EXPECT_EQ(imported({"sonic", saved(after, "after")}), policy);
    EXPECT_TRUE(applied(after, ".rollback.json") == fabric);
    return after;
  }
  // As "spine0 | leaf0,leaf1! | hosts", where ! disturbs traffic.
  std::string steps() const {
    std::vector<std::string> words;
    const Json all = Json::parse(text_of(path("change/steps.json")));
    for (const Json& step : all["steps"]) {
      words.push_back(fmt::format("{}{}{}", fmt::join(step["switches"].get<Arguments>(), ","),
                                  step["hosts"] ? "hosts" : "",
                                  step["disturbs_traffic"] ? "!" : ""));
    }
    return fmt::to_string(fmt::join(words, " | "));
  }
  void plant_faults() {
    fabric["leaf0"]["WRED_PROFILE"]["roce"]["ecn"] = "ecn_none";
    fabric["leaf1"]["DSCP_TO_TC_MAP"]["fabric"].update({{"26", "4"}, {"48", "0"}});
    fabric["leaf2"]["PORT_QOS_MAP"]["Ethernet32"]["pfc_enable"] = "";
    fabric["leaf3"]["BUFFER_PROFILE"]["pg_lossless_400000_100m_profile"]["xoff"] = "60000";
    for (const char* table : {"PORT_QOS_MAP", "PFC_WD"}) fabric["spine1"][table].erase("Ethernet8");
    fabric["spine1"]["BUFFER_PG"].erase("Ethernet8|3");
  }

  const std::string today = imported({"sonic", saved(fabric)});
};

TEST_F(FabricBundle, NewThresholdsAreOneEditOfEachProfileAndDisturbNothing) {
  expect_round_trip(with(today, "kmin: 1600KB", "kmin: 800KB"));
  EXPECT_EQ(
      Json::parse(text_of(path("change/leaf2.patch.json"))),
      Json::parse(
          R"([{"op": "replace", "path": "/WRED_PROFILE/roce/green_min_threshold", "value": "800000"}])"));
  EXPECT_EQ(steps(), "spine0 | spine1 | leaf0 | leaf1,leaf2,leaf3 | hosts");
  EXPECT_THAT(
      text_of(path("change/summary.md")),
      AllOf(HasSubstr("6 of 6 switches change, in 5 steps. No step disturbs traffic."),
            HasSubstr(
                "| WRED_PROFILE\\|roce.green_min_threshold | 1600000 | 800000 | Every switch |")));
  const Policy hosts = formats::parse_host_policy(text_of(path("change/hosts.yaml")), "hosts.yaml");
  EXPECT_EQ(initial_thresholds(hosts.classes[0], 400_Gbps).kmin, 800_KB);
  EXPECT_TRUE(hosts.by_port.empty());
}

TEST_F(FabricBundle, AFabricsOwnImportChangesNothingEvenWithFaults) {
  plant_faults();
  fabric["leaf0"]["SCHEDULER"]["weighted"]["weight"] = "7";
  fabric["spine0"]["PFC_WD"]["Ethernet0"]["detection_time"] = "900";
  EXPECT_THAT(bundle(imported({"sonic", saved(fabric)})).output,
              HasSubstr("All 6 switches are as the policy has them already."));
  EXPECT_EQ(steps(), "hosts");
}

TEST_F(FabricBundle, TheSoundPolicyMendsEachPortThatDiffers) {
  const Configs sound = fabric;
  plant_faults();
  fabric = expect_round_trip(today);
  EXPECT_THAT(text_of(path("change/summary.md")),
              AllOf(HasSubstr("It mends these"), Not(HasSubstr("brings"))));
  EXPECT_FALSE(std::filesystem::exists(path("change/spine0.patch.json")));
  EXPECT_TRUE(fabric == sound) << Json::diff(sound, fabric);
}

TEST_F(FabricBundle, IdlePortsChangeAsLikePortsDoAndOtherwiseNot) {
  for (Json& port : fabric["spine0"]["PORT"]) port["admin_status"] = "down";
  fabric["leaf0"]["PORT"]["Ethernet0"].erase("admin_status");
  const std::string drained = imported({"sonic", saved(fabric)});
  EXPECT_THAT(bundle(drained).output, HasSubstr("as the policy has them already"));
  expect_round_trip(with(drained, "headroom: 546608B", "headroom: 600KB"));
  EXPECT_THAT(steps(), Not(HasSubstr("!")));
  for (const std::string name : {"spine0", "leaf0"}) {
    const Json patch = Json::parse(text_of(path("change/" + name + ".patch.json")));
    ASSERT_EQ(patch.size(), 1);
    EXPECT_EQ(patch[0]["path"], "/BUFFER_PROFILE/pg_lossless_400000_100m_profile/xoff");
  }
}

TEST_F(FabricBundle, APortThatHasLostItsClassOrItsPfcHoldsNoProfileBack) {
  plant_faults();
  const std::string faulty = imported({"sonic", saved(fabric)});
  for (const auto& [from, to] : {std::pair("kmin: 1600KB", "kmin: 800KB"),
                                 std::pair("headroom: 546608B", "headroom: 600KB")}) {
    ASSERT_EQ(bundle(with(faulty, from, to)).status, 0);
    EXPECT_THAT(steps(), Not(HasSubstr("!"))) << to;
    EXPECT_EQ(imported({"sonic", saved(applied(fabric, ".patch.json"), "after")}),
              with(faulty, from, to));
  }
}

TEST_F(FabricBundle, TheTicketNamesThePortsForWhichAProfileIsSplit) {
  expect_round_trip(
      with(today, "topology:",
           "    - {switches: [spine0], ports: [Ethernet8],\n"
           "       class: training, ecn: {kmin: 800KB, kmax: 6400KB, pmax: 0.2}}\ntopology:"));
  EXPECT_THAT(text_of(path("change/summary.md")),
              HasSubstr("On spine0, WRED_PROFILE\\|roce cannot take the change in place, since "
                        "Ethernet0, Ethernet16,"));
}

TEST_F(FabricBundle, AnExceptionIsWrittenAndItsRemovalIsTheLeastEdit) {
  ASSERT_EQ(
      bundle(with(today, "topology:", "    - {switches: [spine0], lossless: false}\ntopology:"))
          .status,
      0);
  EXPECT_EQ(applied(fabric, ".patch.json")["spine0"]["PORT_QOS_MAP"]["Ethernet0"]["pfc_enable"],
            "");
  fabric["leaf1"]["DSCP_TO_TC_MAP"]["fabric"]["26"] = "0";
  const std::string moved = imported({"sonic", saved(fabric)});
  EXPECT_THAT(bundle(moved).output, HasSubstr("as the policy has them already"));
  bundle(with(moved, "    - {switches: [leaf1], class: training, priority: 0}\n", ""));
  EXPECT_EQ(Json::parse(text_of(path("change/leaf1.patch.json"))).size(), 1);
  EXPECT_THAT(
      bundle("by_port: [{switches: leaf0, ports: Ethernet9, ecn: off}]\nwatchdog: on").errors,
      HasSubstr("no port at or to 'Ethernet9'"));
}

TEST_F(FabricBundle, OneFolderServesEveryCommand) {
  const std::string folder = saved(fabric);
  write("configs/README.txt", "Saved on Monday.\n");
  write("configs/gpu0.txt",
        "Priority trust state: dscp\nprio:3 dscp:26,\nenabled 0 0 0 1 0 0 0 0\n");
  const Arguments change{
      "export",          "sonic", write("p.yaml", with(today, "kmin: 1600KB", "kmin: 1MB")),
      "--from",          folder,  "-o",
      folder + "/change"};
  succeed(change);
  succeed(change);
  succeed({"check", "--strict", folder});
  EXPECT_EQ(imported({"sonic", folder}), today);
}

TEST_F(FabricBundle, PortsThatGoDownAreNeverOfTwoSwitchesThatShareANeighbour) {
  const Outcome outcome = bundle("classes: [{name: training}, {name: storage, dscp: 32}]");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(steps(), "spine0! | spine1! | leaf0! | leaf1! | leaf2! | leaf3! | hosts!");
  EXPECT_THAT(text_of(path("change/summary.md")),
              HasSubstr("First stop the jobs on gpu4, gpu5, gpu6, gpu7"));
  ASSERT_EQ(bundle("classes: [{name: training, lossless: false}]").status, 0);
  EXPECT_THAT(steps(), testing::StartsWith("hosts! | spine0!"));
}

TEST_F(FabricBundle, AFindingThatTheChangeBringsIsInItsFirstLine) {
  const Outcome outcome = bundle(with(today, "headroom: 546608B", "headroom: 20KB"));
  EXPECT_THAT(outcome.output, HasSubstr("The audit has 1 new finding after it."));
  EXPECT_THAT(outcome.errors, HasSubstr("20 KB of headroom is too little"));
}

TEST_F(FabricBundle, NothingIsWrittenUnlessAllCanBe) {
  const Json spine = fabric["spine1"];
  fabric.erase("spine1");
  EXPECT_THAT(bundle(today).errors,
              HasSubstr("spine1 has no file; add its config_db.json with --from"));
  fabric["spine1"] = spine;
  fabric["spine1"].erase("WRED_PROFILE");
  EXPECT_THAT(bundle(today).errors, HasSubstr("spine1.json:1: 'WRED_PROFILE|roce' has to change"));
  EXPECT_FALSE(std::filesystem::exists(path("change")));
}

TEST_F(FabricBundle, AnEarlierBundleIsKeptAndAUsersFileIsNotReplaced) {
  const std::string first = with(today, "kmin: 1600KB", "kmin: 800KB");
  ASSERT_EQ(bundle(first).status, 0);
  const std::string rollback = text_of(path("change/leaf0.rollback.json"));
  ASSERT_EQ(bundle(first).status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("change/earlier.1")));
  write("change/summary.md", "Approved.\n");
  EXPECT_THAT(bundle(today).errors, HasSubstr("summary.md has been changed"));
  ASSERT_EQ(bundle(today, {"--force"}).status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("change/leaf0.rollback.json")));
  EXPECT_EQ(text_of(path("change/earlier.1/leaf0.rollback.json")), rollback);
}

TEST_F(FabricBundle, OneSwitchIsNotPatchedPastItsOwnExceptions) {
  EXPECT_THAT(
      weir({"export", "sonic", write("p.yaml", today), "--from", path("configs/leaf0.json")})
          .errors,
      HasSubstr("leaf0 has settings of its own here"));
}

}  // namespace
}  // namespace weir::test
