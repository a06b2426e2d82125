#include "convert/sonic_fabric_test.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using FabricAudit = SonicFabricTest;

TEST_F(FabricAudit, ASoundFabricHasNoFindingEvenWithItsOwnImport) {
  EXPECT_THAT(succeed({"check", "--strict", saved(fabric)}),
              StartsWith("A fabric of 6 switches, 8 hosts and 32 links: nothing was found."));
  imported({"sonic", saved(fabric)});
  EXPECT_THAT(found({path("i.yaml")}), IsEmpty());
}

struct PlantedFault {
  const char* device;
  const char* pointer;
  const char* value;  // null removes it
  const char* finding;
};

TEST_F(FabricAudit, EachFaultIsOneFindingWithItsFix) {
  const std::string all_ports =
      "Ethernet0,Ethernet8,Ethernet16,Ethernet24,Ethernet32,Ethernet40,Ethernet48,Ethernet56";
  const std::vector<PlantedFault> faults{
      {"leaf1", "/PORT/Ethernet32/mtu", "1500",
       "error link on leaf1 Ethernet32: in PORT|Ethernet32, set mtu to 9100"},
      {"leaf1", "/PORT/Ethernet0/mtu", "1500",
       "error link on leaf1 Ethernet0: in PORT|Ethernet0, set mtu to 9100"},
      {"spine1", "/PORT/Ethernet8/speed", "200000",
       "error link on spine1 Ethernet8: in PORT|Ethernet8, set speed to 400000"},
      {"spine0", "/PORT/Ethernet8/fec", "none",
       "error link on spine0 Ethernet8: in PORT|Ethernet8, set fec to rs"},
      {"leaf3", "/PORT/Ethernet40/admin_status", "down",
       "error link on leaf3 Ethernet40: in PORT|Ethernet40, set admin_status to up"},
      {"leaf3", "/PORT/Ethernet40/admin_status", nullptr,
       "error link on leaf3 Ethernet40: in PORT|Ethernet40, set admin_status to up"},
      {"leaf3", "/CABLE_LENGTH/fabric/Ethernet40", "40m",
       "warning link on leaf3 Ethernet40: in CABLE_LENGTH, set Ethernet40 to 100m"},
      {"leaf3", "/CABLE_LENGTH/fabric/Ethernet40", "3000m",
       "error headroom on leaf3 Ethernet40: in CABLE_LENGTH, set Ethernet40 to 100m"},
      {"leaf0", "/PORT_QOS_MAP/Ethernet32/pfc_enable", "4",
       "error lossy-roce on leaf0 Ethernet32: in PORT_QOS_MAP|Ethernet32, set pfc_enable to 3"},
      {"leaf0", "/PORT_QOS_MAP/Ethernet32/pfc_enable", "3,5",
       "warning link on leaf0 Ethernet32: in PORT_QOS_MAP|Ethernet32, set pfc_enable to 3"},
      {"leaf0", "/PORT_QOS_MAP/Ethernet32", nullptr,
       "error lossy-roce on leaf0 Ethernet32: add the port's rows of PORT_QOS_MAP, as "},
      {"leaf2", "/PFC_WD/Ethernet8", nullptr,
       "warning watchdog on leaf2 Ethernet8: add the port's rows of PFC_WD, as "},
      {"leaf2", "/QUEUE/Ethernet8|3/wred_profile", "rocee",
       "error reference on leaf2 Ethernet8: in QUEUE|Ethernet8|3, set wred_profile to roce"},
      {"leaf2", "/DSCP_TO_TC_MAP/fabric/26", "0",
       "error lossy-roce on leaf2 ALL: in 'DSCP_TO_TC_MAP|fabric', map DSCP 26 to traffic class 3"},
      {"spine1", "/DSCP_TO_TC_MAP/fabric/48", "0",
       "warning class-path on spine1 ALL: in 'DSCP_TO_TC_MAP|fabric', map DSCP 48 to traffic class "
       "6"},
      {"spine0", "/WRED_PROFILE/roce/green_min_threshold", "100000",
       "warning outlier on spine0 ALL: in 'WRED_PROFILE|roce', set green_min_threshold to 1600000"},
      {"leaf0", "/WRED_PROFILE/roce/ecn", "ecn_none",
       "warning pause-before-mark on leaf0 ALL: in 'WRED_PROFILE|roce', set ecn to ecn_all"},
      {"leaf0", "/SCHEDULER/weighted/weight", "1",
       "warning outlier on leaf0 ALL: in 'SCHEDULER|weighted', set weight to 10"},
      {"leaf1", "/BUFFER_PROFILE/pg_lossless_400000_5m_profile/xoff", "9000",
       "error headroom on leaf1 Ethernet0,Ethernet8,Ethernet16,Ethernet24: in "
       "'BUFFER_PROFILE|pg_lossless_400000_5m_profile', set xoff to 401574"},
      {"leaf1", "/BUFFER_POOL/ingress_lossless_pool/xoff", "1000",
       "error pools on leaf1 : in 'BUFFER_POOL|ingress_lossless_pool', set xoff to 40000000"},
      {"leaf1", "/DEVICE_NEIGHBOR/Ethernet32/port", "Ethernet0",
       "error neighbour on leaf1 Ethernet32: in DEVICE_NEIGHBOR|Ethernet32, set port to "
       "Ethernet16"},
      {"leaf1", "/DEVICE_NEIGHBOR/Ethernet32/name", "spnie0",
       "error neighbour on leaf1 Ethernet32: in DEVICE_NEIGHBOR|Ethernet32, set name to spine0"},
      {"leaf1", "/DEVICE_NEIGHBOR/Ethernet32", nullptr,
       "warning neighbour on leaf1 Ethernet32: add DEVICE_NEIGHBOR|Ethernet32 with name spine0 and "
       "port Ethernet16"},
      {"leaf1", "/DEVICE_NEIGHBOR/Ethernet8/port", "rail0",
       "error neighbour on leaf1 Ethernet8: in DEVICE_NEIGHBOR|Ethernet8, set port to rail1"},
      {"leaf1", "/DEVICE_NEIGHBOR/Ethernet8", nullptr,
       "warning neighbour on leaf1 Ethernet8: on leaf1, add DEVICE_NEIGHBOR|Ethernet8 with name "
       "gpu1 and port rail1"},
  };
  const Configs sound = fabric;
  for (const PlantedFault& fault : faults) {
    fabric = sound;
    const Json::json_pointer place(fault.pointer);
    if (fault.value == nullptr) {
      fabric[fault.device][place.parent_pointer()].erase(place.back());
    } else {
      fabric[fault.device][place] = fault.value;
    }
    EXPECT_THAT(found(), ElementsAre(StartsWith(boost::replace_all_copy(std::string(fault.finding),
                                                                        "ALL", all_ports))))
        << fault.pointer;
  }
}

TEST_F(FabricAudit, FaultsOnOnePortStayApartAndTheWorstComesFirst) {
  fabric["leaf1"]["WRED_PROFILE"]["roce"]["green_min_threshold"] = "1000";
  fabric["leaf1"]["PORT"]["Ethernet32"]["mtu"] = "1500";
  fabric["leaf1"]["PORT_QOS_MAP"]["Ethernet32"]["pfc_enable"] = "";
  EXPECT_THAT(found(), ElementsAre(StartsWith("error lossy-roce"), StartsWith("error link"),
                                   StartsWith("warning outlier")));
  const Json first = checked({saved(fabric)})["findings"][0];
  EXPECT_EQ(first["key"], "PORT_QOS_MAP|Ethernet32.pfc_enable");
  EXPECT_THAT(first["consequence"].get<std::string>(), HasSubstr("dropped"));
  EXPECT_EQ(weir({"check", saved(fabric)}).status, 3);
  EXPECT_EQ(weir({"check", saved(fabric), "--ignore", "lossy-roce", "--ignore", "link"}).status, 0);
}

TEST_F(FabricAudit, WhatEverySwitchHasWrongIsOneFinding) {
  for (auto& [name, config] : fabric) config["DSCP_TO_TC_MAP"]["fabric"]["26"] = "0";
  EXPECT_THAT(
      found(),
      ElementsAre(StartsWith("error lossy-roce on leaf0,leaf1,leaf2,leaf3,spine0,spine1 ")));
}

TEST_F(FabricAudit, BothEndsOfOneLinkAreOneCause) {
  fabric["leaf0"]["PORT"]["Ethernet32"]["mtu"] = fabric["spine0"]["PORT"]["Ethernet0"]["mtu"] =
      "1500";
  EXPECT_THAT(found(), ElementsAre(HasSubstr("set mtu to 9100; and the same on spine0:Ethernet0")));
}

TEST_F(FabricAudit, WhatARoleHasByDesignIsNoFinding) {
  for (auto& [name, config] : fabric) {
    if (name.starts_with("spine"))
      config["WRED_PROFILE"]["roce"]["green_min_threshold"] = "3000000";
    if (name.starts_with("leaf")) config["PORT"]["Ethernet24"]["mtu"] = "9000";
  }
  // A profile counts by what it holds, and a list by its items.
  Json& odd = fabric["leaf2"];
  odd["SCHEDULER"]["other"] = odd["SCHEDULER"]["weighted"];
  odd["QUEUE"]["Ethernet0|0"]["scheduler"] = "[SCHEDULER|other]";
  odd["PORT"]["Ethernet64"] = {{"speed", "10000"}, {"admin_status", "down"}};
  odd["DEVICE_NEIGHBOR"]["eth0"] = {{"name", "console1"}, {"port", "Ethernet1"}};
  odd["DEVICE_NEIGHBOR"]["Ethernet32"]["name"] = "SPINE0.dc1.example.com";
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(FabricAudit, ATieGoesToTheSwitchThatIsSoundByItself) {
  fabric = bench::make_sonic_fabric({.leaves = 2, .spines = 0, .uplinks = 0});
  fabric["leaf0"]["WRED_PROFILE"]["roce"]["ecn"] = "ecn_none";
  EXPECT_THAT(found(),
              ElementsAre(AllOf(HasSubstr("on leaf0"), testing::EndsWith("set ecn to ecn_all"))));
  fabric["leaf0"]["WRED_PROFILE"]["roce"].update(
      {{"ecn", "ecn_all"}, {"green_drop_probability", "5"}});
  EXPECT_THAT(found(), ElementsAre(HasSubstr("neither has a majority")));
}

TEST_F(FabricAudit, ANearlyEmptyLeafIsHeldToTheOthers) {
  for (const char* name : {"leaf2", "leaf3"}) {
    for (const char* port : {"Ethernet8", "Ethernet16", "Ethernet24"})
      fabric[name]["DEVICE_NEIGHBOR"].erase(port);
  }
  fabric["leaf3"]["WRED_PROFILE"]["roce"]["green_min_threshold"] =
      fabric["leaf2"]["WRED_PROFILE"]["roce"]["green_min_threshold"] = "1000";
  EXPECT_THAT(found(), ElementsAre(StartsWith("warning outlier on leaf2"),
                                   StartsWith("warning outlier on leaf3")));
}

TEST_F(FabricAudit, AHostIsOneWhateverItsCaseAndTwoInTwoDomains) {
  fabric["leaf1"]["DEVICE_NEIGHBOR"]["Ethernet0"]["name"] = "GPU0";
  for (const char* name : {"leaf0", "leaf1"})
    fabric[name]["DEVICE_NEIGHBOR"]["Ethernet8"]["name"] = "gpu1.rack0.example.com";
  for (const char* name : {"leaf2", "leaf3"})
    fabric[name]["DEVICE_NEIGHBOR"]["Ethernet8"]["name"] = "gpu1.rack1.example.com";
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(checked({saved(fabric)})["fabric"]["hosts"], 8);
}

TEST_F(FabricAudit, ANeighbourWithoutAFileIsReportedOnceAndIsNoHost) {
  fabric.erase("spine1");
  EXPECT_THAT(found(), ElementsAre(StartsWith("warning neighbour on leaf0,leaf1,leaf2,leaf3 "
                                              "Ethernet40,Ethernet56: add its config_db.json")));
  EXPECT_EQ(checked({saved(fabric)})["fabric"]["hosts"], 8);
  EXPECT_EQ(checked({saved(fabric), "--hosts", "spine1"})["fabric"]["hosts"], 9);
}

TEST_F(FabricAudit, ARepeatedOrUnreadableFileIsNamedAndTheRestAreAudited) {
  fabric["copy"] = fabric["leaf0"];
  const Json repeated = checked({saved(fabric)})["findings"];
  ASSERT_EQ(repeated.size(), 1);
  EXPECT_EQ(repeated[0]["file"], path("configs/copy.json"));
  fabric.erase("copy");
  fabric["leaf1"]["PORT"]["Ethernet32"]["mtu"] = "1500";
  saved(fabric);
  write("configs/spine1.json", "{\"PORT\": {");
  const Outcome outcome = weir({"check", path("configs"), path("absent.json")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("spine1.json:1: this is not valid JSON"), HasSubstr("absent.json")));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("differ in MTU"), HasSubstr("spine1 has no file")));
}

TEST_F(FabricAudit, AListOfLinksStandsInForTheSwitchesOwnRows) {
  const Json row = fabric["leaf0"]["DEVICE_NEIGHBOR"]["Ethernet40"];
  const std::string list = write("links.csv", list_cables());
  EXPECT_THAT(found({list}), IsEmpty());
  fabric["leaf0"]["DEVICE_NEIGHBOR"]["Ethernet32"] = row;
  fabric["leaf3"]["PORT"]["Ethernet32"]["fec"] = "none";
  EXPECT_THAT(found({list}), ElementsAre(StartsWith("error link on leaf3"),
                                         HasSubstr("set name to spine0, or correct the list")));
}

TEST_F(FabricAudit, AListsSpeedIsReadAsASpreadsheetSavesIt) {
  const std::string list = list_cables();
  const auto with_speed = [&](const char* speed) {
    return write("links.csv", boost::replace_first_copy(list, "400000", speed));
  };
  EXPECT_THAT(found({with_speed("4E+05")}), IsEmpty());
  EXPECT_THAT(found({with_speed("2E+05")}), ElementsAre(HasSubstr("set speed to 200000")));
}

TEST_F(FabricAudit, AHostsNicIsHeldToItsSwitch) {
  const auto output = [](const char* nic, const char* trust, const char* of_26, const char* pfc) {
    return fmt::format(
        "$ mlnx_qos -i {}\nDCBX mode: OS controlled\nPriority trust state: {}\ndscp2prio "
        "mapping:\n\tprio:{} dscp:26,\n"
        "PFC configuration:\n\tpriority    0   1   2   3   4   5   6   7\n\tenabled     0   0   0  "
        " {}   0   0   0   0\n",
        nic, trust, of_26, pfc);
  };
  const std::string sound = output("rail0", "dscp", "3", "1");
  const auto with_second = [&](const std::string& second) {
    return found({write("gpu5.txt", sound + second)});
  };
  EXPECT_THAT(with_second(output("rail1", "dscp", "3", "1")), IsEmpty());
  const std::string start = "error mismatch on gpu5 rail1: on the host, run `mlnx_qos -i NIC ";
  EXPECT_THAT(with_second(output("rail1", "pcp", "3", "1")), ElementsAre(start + "--trust dscp`"));
  EXPECT_THAT(with_second(output("rail1", "dscp", "4", "1")),
              ElementsAre(start + "--dscp2prio set,26,3`"));
  EXPECT_THAT(with_second(output("rail1", "dscp", "3", "0")),
              ElementsAre(start + "--pfc 0,0,0,1,0,0,0,0`"));
  EXPECT_THAT(found({write("gpu77.txt", sound)}), ElementsAre(HasSubstr("name the file HOST.txt")));
}

TEST_F(FabricAudit, WhatAFailedCommandLeftIsNamedAndOtherTextIsPassedOver) {
  const std::string folder = saved(fabric);
  write("configs/README.txt", "Saved before the upgrade.\n");
  succeed({"check", "--strict", folder});
  for (const auto& [text, message] :
       {std::pair("", "gpu5.txt:1: this file is empty"),
        std::pair("\nsudo: mlnx_qos: command not found\n",
                  "gpu5.txt:2: the command failed with 'sudo: mlnx_qos: command not found'")}) {
    write("configs/gpu5.txt", text);
    for (const Outcome& outcome : {weir({"check", folder}), import({"sonic", folder})}) {
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.errors,
                  AllOf(HasSubstr(message), HasSubstr("save what `mlnx_qos -i NIC` prints")));
    }
  }
}

TEST_F(SharedFabricTest, TheElevenPlantedFaultsAreElevenFindings) {
  EXPECT_EQ(weir({"check", "--strict", generate("clean")}).status, 0);
  std::map<std::string, std::string> fixes;
  const auto all =
      nlohmann::json::parse(weir({"check", "--json", generate("planted", "faults")}).output);
  for (const auto& each : all["findings"]) fixes[each["switches"][0]] = each["fix"];
  EXPECT_EQ(all["findings"].size(), 11);
  int leaf = 0;
  for (const char* fix :
       {"set green_min_threshold to 131072", "set mtu to 9100", "set pfc_enable to 3,4",
        "set speed to 400000", "set port to rail5", "map DSCP 26 to traffic class 3",
        "rows of BUFFER_PG, PFC_WD, PORT_QOS_MAP", "set ecn to ecn_all", "set xoff to 612140",
        "map DSCP 48 to traffic class 6", "set xoff to 40000000"})
    EXPECT_THAT(fixes[fmt::format("leaf{:02}", ++leaf)], HasSubstr(fix));
}

}  // namespace
}  // namespace weir::test
