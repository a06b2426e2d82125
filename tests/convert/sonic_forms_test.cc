// The forms in which SONiC's tools write a configuration, and which files are of one switch.
#include <fmt/format.h>

#include "convert/switch_test.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class SonicForms : public SwitchTest {
 protected:
  static Json flat(const Json& config, bool is_dumped) {
    Json rows{{"CONFIG_DB_INITIALIZED", "1"}};
    for (const auto& [table, own] : config.items()) {
      for (const auto& [key, row] : own.items())
        rows[fmt::format("{}|{}", table, key)] =
            is_dumped ? Json{{"type", "hash"}, {"ttl", -0.001}, {"value", row}} : row;
    }
    return rows;
  }

  // Gives `config` the leaf's queues as those of a card, whose lossless ones have this profile.
  void add_card(Json& config, const std::string& card, const std::string& profile) const {
    for (auto [key, row] : leaf["QUEUE"].get<std::map<std::string, Json>>()) {
      if (row.contains("wred_profile")) row["wred_profile"] = profile;
      config["QUEUE"].erase(key);
      config["QUEUE"][fmt::format("{}|{}", card, key)] = row;
    }
  }

  Json other_switch() const {
    Json other = leaf;
    other["DEVICE_METADATA"]["localhost"]["hostname"] = "leaf2";
    other["WRED_PROFILE"]["ecn"]["green_min_threshold"] = "700000";
    return other;
  }

  void expect_two_switches(const Json& first, const Json& second, const std::string& why) const {
    const std::string a = saved(first, "a.json");
    const std::string b = saved(second, "b.json");
    for (const Outcome& outcome :
         {import({"sonic", a, b}), weir({"export", "sonic", write("p.yaml", "classes: [{name: a}]"),
                                         "--from", a, "--from", b, "-o", path("patch.json")})}) {
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.errors, AllOf(HasSubstr("b.json:1: this is of another switch than " + a),
                                        HasSubstr(why)));
    }
    EXPECT_FALSE(std::filesystem::exists(path("patch.rollback.json")));
    EXPECT_EQ(checked({a, b})["inputs"].size(), 2);
  }
};

TEST_F(SonicForms, RowsUnderFlatKeysAreTablesAndSoAreThoseOfARedisDump) {
  const std::string policy = policy_of(leaf);
  const std::string changed = with(policy, "kmin: 150KB", "kmin: 90KB");
  const std::string patch = export_from(leaf, changed).output;
  for (const bool is_dumped : {false, true}) {
    EXPECT_EQ(policy_of(flat(leaf, is_dumped)), policy);
    EXPECT_THAT(findings_of(flat(leaf, is_dumped)), IsEmpty());
    EXPECT_EQ(export_from(flat(leaf, is_dumped), changed).output, patch);
  }
}

TEST_F(SonicForms, AChassisNamesItsQueuesByCardAndAsic) {
  Json chassis = leaf;
  add_card(chassis, "lc2|Asic0", "ecn");
  EXPECT_EQ(policy_of(chassis), policy_of(leaf));
  EXPECT_THAT(findings_of(chassis), IsEmpty());
}

TEST_F(SonicForms, ALineCardTakesItsOwnQueuesAndNotThoseOfTheOtherCards) {
  Json chassis = leaf;
  chassis["WRED_PROFILE"]["late"] = other_switch()["WRED_PROFILE"]["ecn"];
  add_card(chassis, "lc1|Asic0", "late");
  add_card(chassis, "lc2|Asic0", "late");
  add_card(chassis, "lc2|Asic1", "ecn");
  EXPECT_THAT(import({"sonic", saved(chassis)}).errors,
              HasSubstr("nothing says which is this line card"));

  chassis["DEVICE_METADATA"]["localhost"] = {{"hostname", "lc2"}, {"asic_name", "asic1"}};
  const std::string policy = policy_of(chassis);
  EXPECT_EQ(policy, policy_of(leaf));
  EXPECT_THAT(notes_of(chassis), HasSubstr("the ports of 'lc1|Asic0', 'lc2|Asic0'"));
  const Json after =
      patched(chassis, with(policy, "kmin: 150KB", "kmin: 90KB"), {"--ports", "Ethernet8"});
  EXPECT_THAT(
      Json::diff(chassis["QUEUE"], after["QUEUE"]).dump(),
      ::testing::MatchesRegex(R"(.\{"op":"replace","path":"/lc2\|Asic1\|Ethernet8\|3-4/[^}]*\}.)"));
}

TEST_F(SonicForms, AKeyThatNamesNoQueueIsRefused) {
  for (const std::string key : {"Asic0|Ethernet0|3", "Ethernet0|4-3", "Ethernet0|1-2-3"}) {
    Json config = leaf;
    config["QUEUE"][key] = {{"scheduler", "small"}};
    const Outcome outcome = import({"sonic", saved(config)});
    EXPECT_EQ(outcome.status, 2) << key;
    EXPECT_THAT(outcome.errors, ::testing::ContainsRegex("leaf.json:[0-9]+: .*will not do"));
  }
}

TEST_F(SonicForms, EachAsicOfOneFileIsASwitch) {
  const Json second = Json::parse(with(other_switch().dump(), "Ethernet", "Ethernet1"));
  const Json both{{"localhost", {{"DEVICE_METADATA", leaf["DEVICE_METADATA"]}}},
                  {"asic0", leaf},
                  {"asic1", second}};
  const std::string file = saved(both, "both.json");
  EXPECT_THAT(import({"sonic", file}).errors, HasSubstr("asic0 and asic1 are two switches"));
  const Json inputs = checked({file})["inputs"];
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_EQ(inputs[1]["files"], Json::array({file + " (asic1)"}));
  const std::string policy =
      imported({"sonic", file, "--ports", "Ethernet10,Ethernet18,Ethernet116"});
  EXPECT_THAT(policy, HasSubstr("kmin: 700KB"));
  const Json after = patched(both, with(policy, "kmin: 700KB", "kmin: 90KB"),
                             {"--ports", "Ethernet10,Ethernet18,Ethernet116"});
  EXPECT_EQ(after["asic0"], leaf);
  EXPECT_EQ(after["asic1"]["WRED_PROFILE"]["ecn"]["green_min_threshold"], "90000");
}

TEST_F(SonicForms, RowsThatOverlapAddUpAndOnesThatDisagreeAreNamed) {
  const std::string policy = policy_of(leaf);
  for (const std::string port : {"Ethernet0", "Ethernet8", "Ethernet16"}) {
    leaf["QUEUE"][port + "|3-4"].erase("wred_profile");
    leaf["QUEUE"][port + "|3"] = leaf["QUEUE"][port + "|4"] = {{"wred_profile", "ecn"}};
  }
  EXPECT_EQ(policy_of(leaf), policy);
  const std::string unmarked =
      with(policy, "ecn: {kmin: 150KB, kmax: 1500KB, pmax: 0.1}", "ecn: off");
  EXPECT_EQ(policy_of(patched(leaf, unmarked)), unmarked);
  leaf["QUEUE"]["Ethernet8|3"]["scheduler"] = "small";
  EXPECT_THAT(notes_of(leaf), HasSubstr("rows that overlap disagree on QUEUE's scheduler"));
  EXPECT_THAT(findings_of(leaf), ElementsAre(HasSubstr("split the range")));
}

TEST_F(SonicForms, TheLastOfTwoEqualKeysReplacesTheFirst) {
  const std::string twice = edited(
      data("sonic/config_db.json"),
      {{R"("green_drop_probability": "10"})", R"("green_drop_probability": "10"}, "ecn": {})"}});
  EXPECT_THAT(import({"sonic", twice}).output, HasSubstr(":33: an earlier 'WRED_PROFILE|ecn'"));
  EXPECT_THAT(text_of(path("i.yaml")), HasSubstr("ecn: off"));
}

TEST_F(SonicForms, FilesOfTwoSwitchesAreNeverMerged) {
  Json other = other_switch();
  expect_two_switches(leaf, other, "its hostname is 'leaf2'");
  const Json ports_alone{{"DEVICE_METADATA", other["DEVICE_METADATA"]}, {"PORT", other["PORT"]}};
  Json qos_alone = leaf;
  qos_alone.erase("PORT");
  expect_two_switches(qos_alone, ports_alone, "its hostname is 'leaf2'");
  other["DEVICE_METADATA"] = leaf["DEVICE_METADATA"];
  expect_two_switches(leaf, other, "both have PORT and");
  other.erase("DEVICE_METADATA");
  other.erase("PORT");
  expect_two_switches(leaf, other, "both have PORT_QOS_MAP and DSCP_TO_TC_MAP");
  expect_two_switches(leaf, {{"QUEUE", other["QUEUE"]}, {"WRED_PROFILE", other["WRED_PROFILE"]}},
                      "'WRED_PROFILE|ecn'");
}

TEST_F(SonicForms, AFileThatOverridesSomeRowsIsOfTheSameSwitch) {
  const Arguments files{
      saved(leaf), saved({{"PORT_QOS_MAP", {{"Ethernet8", {{"pfc_enable", "4"}}}}}}, "o.json")};
  EXPECT_THAT(imported({"sonic", files[0], files[1], "--ports", "Ethernet8", "--roce-dscp", "26"}),
              HasSubstr("lossless: false"));
  const Json all = checked(files);
  EXPECT_EQ(all["inputs"].size(), 1);
  EXPECT_EQ(all["findings"].at(0)["ports"], Json::array({"Ethernet8"}));
}

TEST_F(SonicForms, EachSwitchKeepsItsOwnLookupTable) {
  Json other = other_switch();
  leaf.erase("BUFFER_PG");
  other.erase("BUFFER_PG");
  const std::string table = data("sonic/pg_profile_lookup.ini");
  const std::string small = edited(table, {{"240000", "9000"}});
  EXPECT_THAT(import({"sonic", saved(leaf), table, small}).errors,
              HasSubstr("a switch has one lookup table"));
  const Json apart =
      checked({saved(leaf), table, saved(other, "b.json"), small, "--ignore", "outlier"});
  EXPECT_EQ(apart["inputs"][0]["files"].size(), 2);
  EXPECT_EQ(apart["findings"].size(), 1);
  EXPECT_EQ(checked({path("leaf.json"), path("b.json"), small})["findings"].at(0)["switches"],
            Json::array({"leaf1", "leaf2"}));
}

TEST_F(SonicForms, EqualHostnamesDoNotMakeOneSwitch) {
  Json other = other_switch();
  leaf.erase("PORT");
  other.erase("PORT");
  for (const char* name : {"leaf7", "localhost", "sonic"}) {
    leaf["DEVICE_METADATA"] = other["DEVICE_METADATA"] = {{"localhost", {{"hostname", name}}}};
    expect_two_switches(leaf, other, "both have PORT_QOS_MAP and DSCP_TO_TC_MAP");
  }
  expect_two_switches(leaf,
                      {{"DEVICE_METADATA", other["DEVICE_METADATA"]},
                       {"QUEUE", other["QUEUE"]},
                       {"WRED_PROFILE", other["WRED_PROFILE"]}},
                      "'WRED_PROFILE|ecn'");
}

TEST_F(SonicForms, AValueThatALaterFileReplacesIsNamed) {
  const std::string policy = write("p.yaml", policy_of(leaf));
  const std::string a = saved(leaf, "a.json");
  const std::string b = saved({{"WRED_PROFILE", other_switch()["WRED_PROFILE"]}}, "b.json");
  for (const Outcome& outcome :
       {import({"sonic", a, b}), weir({"check", a, b}),
        weir({"export", "sonic", policy, "--from", a, "--from", b, "-o", path("patch.json")})}) {
    EXPECT_THAT(
        outcome.output + outcome.errors,
        AllOf(HasSubstr("replaces in WRED_PROFILE: 'ecn.green_min_threshold' of '150000' at " + a),
              Not(HasSubstr("ecn.green_max_threshold"))));
  }
}

}  // namespace
}  // namespace weir::test
