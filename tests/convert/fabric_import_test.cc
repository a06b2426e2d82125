#include "convert/sonic_fabric_test.h"
#include "weir/core/topology/buffer_sizes.h"
#include "weir/formats/document.h"

namespace weir::test {
namespace {

class FabricImport : public SonicFabricTest {
 protected:
  Scenario scenario() const {
    return formats::parse_document({"i.yaml", imported({"sonic", saved(fabric)})}).scenario;
  }
  // Every GPU sends to gpu0's first NIC, and nothing slows them but PFC.
  double drops_in_incast() const {
    imported({"sonic", saved(fabric)});
    succeed({"sim", path("i.yaml"), "-o", path("out"), "--set",
             "workloads=[{kind: incast, receiver: gpu0, size: 4MB}]", "--set",
             "policy.classes.training.pfc.alpha=0.004", "--set", "stop=300us"});
    return figure("fabric.drops");
  }
};

TEST_F(FabricImport, ItHasTheRealNamesCablesAndPools) {
  const Scenario own = scenario();
  const Topology& topology = own.topology;
  EXPECT_EQ(topology.host_count(), 8);
  EXPECT_EQ(topology.rank_count(), 16);
  const NodeId leaf1 = topology.find_node("leaf1").value();
  const PortId down = topology.node(leaf1).ports.front();
  const PortId up = topology.node(leaf1).ports.back();
  EXPECT_EQ(topology.port_name(far_port(down)), "gpu0:rail1");
  EXPECT_EQ(topology.port_name(up) + ' ' + topology.port_name(far_port(up)),
            "leaf1:Ethernet56 spine1:Ethernet24");
  EXPECT_NEAR(topology.port(up).link.delay.over(1_ns), 100 / 0.198, 0.01);
  EXPECT_EQ(headroom_of(own, own.policy.classes[0], down), 401'574_B);
  EXPECT_EQ(headroom_of(own, own.policy.classes[0], up), 546'608_B);
  EXPECT_EQ(shared_pool_size(own, leaf1), 120_MB);
}

TEST_F(FabricImport, AListOfLinksGivesTheSameFabric) {
  const std::string expected = imported({"sonic", saved(fabric)});
  const std::string list = write("links.csv", list_cables());
  EXPECT_EQ(imported({"sonic", saved(fabric), list}), expected);
  EXPECT_THAT(import({"sonic", saved(fabric)}).errors,
              HasSubstr("give each its hostname and its DEVICE_NEIGHBOR"));
}

TEST_F(FabricImport, ItRunsAnAllReduceAndTheReportHasTheRealNames) {
  imported({"sonic", saved(fabric)});
  succeed({"sim", path("i.yaml"), "-o", path("out"), "--set",
           "workloads=[{kind: all-reduce, size: 4MB}]"});
  succeed({"report", path("out")});
  EXPECT_EQ(figure("fabric.drops"), 0);
  EXPECT_THAT(text_of(path("out/report.html")),
              AllOf(HasSubstr("leaf3:Ethernet8"), HasSubstr("gpu7"), HasSubstr("spine1")));
  EXPECT_EQ(weir({"replay", path("out")}).status, 0);
}

TEST_F(FabricImport, ASwitchThatDiffersDropsInTheSimulationToo) {
  const Configs sound = fabric;
  EXPECT_EQ(drops_in_incast(), 0);
  for (const auto& [pointer, value] : {std::pair("/PORT_QOS_MAP/Ethernet8/pfc_enable", ""),
                                       std::pair("/BUFFER_POOL/ingress_lossless_pool/xoff", "5000"),
                                       std::pair("/DSCP_TO_TC_MAP/fabric/26", "0")}) {
    fabric = sound;
    fabric["leaf0"][Json::json_pointer(pointer)] = value;
    EXPECT_GT(drops_in_incast(), 0) << pointer;
  }
}

TEST_F(FabricImport, EachDifferenceIsAnItemOfItsOwn) {
  fabric["leaf1"]["WRED_PROFILE"]["roce"]["ecn"] = "ecn_none";
  fabric["spine0"]["DSCP_TO_TC_MAP"]["fabric"]["48"] = "0";
  fabric["leaf2"]["PFC_WD"]["Ethernet0"]["detection_time"] = "400";
  const Outcome outcome = import({"sonic", saved(fabric)});
  EXPECT_THAT(text_of(path("i.yaml")),
              AllOf(HasSubstr("- {switches: [leaf1], class: training, ecn: off}\n"),
                    HasSubstr("- {switches: [spine0], cnp_priority: 0}\n")));
  EXPECT_THAT(outcome.output, HasSubstr("that the watchdog differs on ports of leaf2"));
}

TEST_F(FabricImport, ALinkThatCarriesNothingIsLeftOutAndNamed) {
  fabric["leaf0"]["PORT"]["Ethernet32"]["speed"] = "100000";
  fabric["leaf1"]["PORT"]["Ethernet32"]["mtu"] = "1500";
  fabric["leaf2"]["DEVICE_NEIGHBOR"]["Ethernet64"] = {{"name", "core0"}, {"port", "Ethernet4"}};
  fabric["leaf2"]["PORT"]["Ethernet64"] = fabric["leaf2"]["PORT"]["Ethernet56"];
  EXPECT_THAT(
      import({"sonic", saved(fabric)}).output,
      AllOf(HasSubstr("leaf0:Ethernet32 to spine0:Ethernet0 is left out: its ends differ in speed"),
            HasSubstr("leaf1:Ethernet32 to spine0:Ethernet16 is left out: an MTU of 1500"),
            HasSubstr("core0 has no file")));
  EXPECT_EQ(scenario().topology.port_count(), 2 * 30);
}

TEST_F(FabricImport, ALeafThatIsCutOffIsNamedWithTheCause) {
  const Configs sound = fabric;
  const auto errors = [&] {
    const Outcome outcome = import({"sonic", saved(fabric)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_FALSE(std::filesystem::exists(path("i.yaml")));
    fabric = sound;
    return outcome.errors;
  };
  const Arguments uplinks{"Ethernet32", "Ethernet40", "Ethernet48", "Ethernet56"};
  const std::string start = "leaf0.json:1: leaf0 is cut off from the other switches: ";

  for (const std::string& port : uplinks) fabric["leaf0"]["PORT"][port]["speed"] = "100000";
  EXPECT_THAT(errors(), HasSubstr(start + "the link from leaf0:Ethernet32 to spine0:Ethernet0 is "
                                          "left out: its ends differ in speed"));

  const auto unplug = [&](const std::string& port) {
    Json& rows = fabric["leaf0"]["DEVICE_NEIGHBOR"];
    fabric[rows[port]["name"].get<std::string>()]["DEVICE_NEIGHBOR"].erase(
        rows[port]["port"].get<std::string>());
    rows.erase(port);
  };
  for (const std::string& port : uplinks) unplug(port);
  EXPECT_THAT(errors(), HasSubstr(start + "the files give no cable between them"));

  for (const std::string& port : uplinks) unplug(port);
  fabric["leaf0"]["DEVICE_NEIGHBOR"]["Ethernet32"] = {{"name", "spine7"}, {"port", "Ethernet0"}};
  EXPECT_THAT(errors(), HasSubstr(start + "spine7 has no file; add its config_db.json"));
}

TEST_F(FabricImport, NothingIsWrittenIfAFileIsRepeatedOrUnreadable) {
  fabric["copy"] = fabric["leaf0"];
  EXPECT_THAT(import({"sonic", saved(fabric)}).errors,
              HasSubstr("copy.json:1: leaf0 is given twice"));
  fabric.erase("copy");
  fabric["spine1"]["PORT"]["Ethernet0"]["speed"] = "fast";
  EXPECT_THAT(import({"sonic", saved(fabric)}).errors,
              HasSubstr("spine1.json:1: PORT|Ethernet0.speed"));
  EXPECT_FALSE(std::filesystem::exists(path("i.yaml")));
}

TEST_F(FabricImport, ItRunsInTheLabAsInTheSimulation) {
  require_lab();
  if (IsSkipped()) return;
  fabric["leaf0"]["WRED_PROFILE"]["roce"].update(
      {{"green_min_threshold", "10000"}, {"green_max_threshold", "40000"}});
  fabric["spine0"]["DSCP_TO_TC_MAP"]["fabric"]["48"] = "0";
  imported({"sonic", saved(fabric)});
  const std::string incast =
      "{kind: incast, receiver: gpu0, senders: [gpu1.0, gpu4.0, gpu5.0], size: 500KB}";
  succeed({"run", path("i.yaml"), "-o", path("out"), "--set", "workloads=[" + incast + ']'});
  EXPECT_GT(figure("fabric.ecn_marks", "out/lab"), 0);
}

TEST_F(SharedFabricTest, ThePlantedFabricRunsAnAllReduce) {
  imported({"sonic", generate("planted", "faults")});
  succeed({"sim", path("i.yaml"), "-o", path("out"), "--set",
           "workloads=[{kind: all-reduce, size: 2MB}]"});
  EXPECT_THAT(text_of(path("out/ports.csv")),
              AllOf(HasSubstr("\ngpu63:rail7,"), HasSubstr("\nleaf15:Ethernet248,")));
}

}  // namespace
}  // namespace weir::test
