// HPCC's files, and the forms that ns3-rdma, ns3-datacenter, astra-sim and ConWeave give them.
#include "convert/convert_test.h"

namespace weir::test {
namespace {

class HpccFamily : public ConvertTest {
 protected:
  // Hosts 0 to 5 on switches 6 and 7, under switch 8.
  std::string two_racks(const std::string& counts = "9 3 8", const std::string& rate = "100Gbps",
                        const std::string& more = "") const {
    std::string text = counts + "\n6 7 8\n";
    for (int host = 0; host < 6; ++host)
      text += fmt::format("{} {} {} 2us 0\n", host, 6 + host / 3, rate);
    return write("racks.txt", text + "6 8 400Gbps 2us 0\n7 8 400Gbps 2us 0\n" + more);
  }

  std::string config(const std::string& more) const {
    return write("config.txt", edited_text() + more);
  }

  Topology topology_in(const std::string& file) const {
    return scenario_of(imported({"hpcc", file}), {"workloads=[{kind: broadcast, size: 1KB}]"})
        .topology;
  }

 private:
  static std::string edited_text() {
    const std::string text = text_of(data("hpcc/config.txt"));
    return text.substr(text.find("PACKET_PAYLOAD_SIZE"));
  }
};

TEST_F(HpccFamily, Ns3DatacentersLongerHeadersCountTheLinksFourth) {
  for (const char* counts : {"9 3 2 8", "9 3 2 8 100000000000 400000000000",
                             "9 3 2 8 40Gbps 400Gbps", "9 3 2 8 4e10 4e11", "9 3 2 8 40 400"}) {
    EXPECT_THAT(imported({"hpcc", two_racks(counts)}),
                HasSubstr("leaf-spine\n  leaves: 2\n  spines: 1\n  hosts_per_leaf: 3"));
  }
}

TEST_F(HpccFamily, RatesAndDelaysAreReadAsNs3ReadsThem) {
  for (const char* rate : {"40000000000.0", "4e10", "40000000000bps", "5GB/s", "40000Mb/s"})
    EXPECT_EQ(topology_in(two_racks("9 3 8", rate)).port(0).link.rate, 40_Gbps) << rate;
  EXPECT_EQ(topology_in(edited(two_racks(), {{"2us", "0.000003"}})).port(0).link.delay, 3_us);
  EXPECT_THAT(import({"hpcc", two_racks("9 3 8", "100")}).errors,
              HasSubstr("racks.txt:3: the rate"));
  EXPECT_THAT(imported({"hpcc", config("RATE_AI 30000000\n")}), HasSubstr("additive_step: 30Mbps"));
}

TEST_F(HpccFamily, ALinkPastTheCountIsRefusedUnlessItsNodeIsPastTheCountToo) {
  EXPECT_THAT(import({"hpcc", two_racks("9 3 7")}).errors,
              HasSubstr("racks.txt:10: this link is past the 7 that the first line declares"));
  const Outcome spare = import({"hpcc", two_racks("9 3 8", "100Gbps", "9 6 100Gbps 2us 0\n")});
  EXPECT_EQ(spare.status, 0);
  EXPECT_THAT(spare.output, HasSubstr("racks.txt:11: links to nodes past the 9"));
}

TEST_F(HpccFamily, AWordThatNoColumnTakesIsRefusedWithItsLine) {
  EXPECT_THAT(
      import({"hpcc", edited(two_racks(), {{"7 8 400Gbps 2us 0", "7 8 400Gbps 2us 0 4"}})}).errors,
      HasSubstr("racks.txt:10: '4' has no meaning here"));
  EXPECT_THAT(import({"hpcc", two_racks("9 2 8")}).errors,
              HasSubstr("racks.txt:2: the first line declares 2"));
  EXPECT_THAT(import({"hpcc", write("f.txt", "2\n0 1 3 9000 2\n1 0 3 9000 2 7\n")}).errors,
              HasSubstr("f.txt:3: '7' has no meaning here"));
  EXPECT_THAT(import({"hpcc", config("ENABLE_TRACE 1 ENABLE_PFC 0\n")}).errors,
              HasSubstr("'ENABLE_PFC 0' has no meaning here"));
  EXPECT_THAT(import({"hpcc", config("RP_TIMER 55 {in microseconds}\n")}).output,
              HasSubstr("config.txt:7: 'RP_TIMER', since a later line sets it again"));
}

TEST_F(HpccFamily, Ns3RdmasFlowsHavePacketsAStartAndAStop) {
  for (const char* rows :
       {"0 4 3 700 1 4\n1 4 3 20 2 4\n", "0 4 3 700 1.0 4.0\n1 4 3 20 2.0 4.0\n"}) {
    EXPECT_THAT(
        imported({"hpcc", write("f.txt", std::string("2\n") + rows), two_racks()}),
        AllOf(HasSubstr("{src: h0, dst: h4, size: 700KB}"),
              HasSubstr("{src: h1, dst: h4, size: 20KB, start: 1s}"), HasSubstr("stop: 3s")));
  }
  EXPECT_THAT(import({"hpcc", write("f.txt", "2\n0 4 3 700 1 1.5\n1 4 3 20 2 4\n")}).output,
              HasSubstr("f.txt:2: a flow's own stop"));
}

TEST_F(HpccFamily, AWholeExperimentKeepsItsSimulatorsIdealNicsAndAPartDoesNot) {
  const std::string flows = write("f.txt", "1\n0 4 3 100 9000 2\n");
  EXPECT_THAT(imported({"hpcc", flows, two_racks()}), HasSubstr("\ncalibration: ideal\n"));
  EXPECT_THAT(imported({"hpcc", flows, config("")}), HasSubstr("\ncalibration: ideal\n"));
  EXPECT_THAT(imported({"hpcc", two_racks()}), ::testing::Not(HasSubstr("calibration")));
}

TEST_F(HpccFamily, FlowsThatFitBothFormsAreNotGuessed) {
  const std::string flows = write("f.txt", "1\n0 4 3 100 1 2\n");
  EXPECT_THAT(import({"hpcc", flows}).errors,
              AllOf(HasSubstr("f.txt:2: "), HasSubstr("give --flow-format")));
  EXPECT_THAT(imported({"hpcc", flows, "--flow-format", "hpcc"}), HasSubstr("size: 1B"));
  EXPECT_THAT(imported({"hpcc", flows, "--flow-format", "ns3-rdma"}), HasSubstr("size: 100KB"));
  EXPECT_THAT(imported({"hpcc", flows, config("")}), HasSubstr("size: 1B"));
}

TEST_F(HpccFamily, Ns3RdmasConfigurationGivesItsThresholdsAndItsDcqcn) {
  two_racks();
  write("f.txt", "1\n0 4 3 50 2 9\n");
  write("tcp.txt", "0\n");
  const std::string file = write(
      "first.txt",
      "TOPOLOGY_FILE racks.txt\nFLOW_FILE f.txt\nTCP_FLOW_FILE tcp.txt\nPACKET_PAYLOAD_SIZE 2000\n"
      "SIMULATOR_STOP_TIME 2.5\nKMIN 10\nKMAX 200\nPMAX 0.5\nCNP_INTERVAL 40\nRP_TIMER 70\n"
      "ALPHA_RESUME_INTERVAL 45\nBYTE_COUNTER 5000000\nDCTCP_GAIN 0.0625\nFAST_RECOVERY_TIMES 3\n"
      "RATE_AI 10Mb/s\nRATE_HAI 90Mb/s\nL2_ACK_INTERVAL 16\n");
  const std::string yaml = imported({"hpcc", file});
  EXPECT_THAT(yaml, AllOf(HasSubstr("size: 100KB"), HasSubstr("stop: 500ms"),
                          HasSubstr("cnp_interval: 40us"), HasSubstr("ack_every: 16")));
  EXPECT_EQ(initial_thresholds(scenario_of(yaml).policy.classes.at(0), 100_Gbps),
            (Thresholds{10'300_B, 206_KB, 0.5, 16}));
  write("tcp.txt", "1\n1 4 1 50 2 9\n");
  EXPECT_THAT(import({"hpcc", file}).errors,
              HasSubstr("tcp.txt:1: Weir cannot run TCP flows beside"));
}

TEST_F(HpccFamily, AConfigurationWhoseFlowsAreAbsentOrEmptyGivesItsTopologyAndPolicy) {
  write("empty.txt", "");
  write("none.txt", "0\n");
  for (const std::string flows : {"gone/flows.txt", "empty.txt", "none.txt"}) {
    const Outcome outcome = import({"hpcc", config("FLOW_FILE " + flows + '\n'), two_racks()});
    EXPECT_THAT(outcome.output, AllOf(HasSubstr(flows), HasSubstr("a topology and its policy.\n")))
        << outcome.errors;
    EXPECT_THAT(text_of(path("i.yaml")), HasSubstr("kmin: 400KB"));
  }
}

TEST_F(HpccFamily, TheStopTimeCountsFromTheFirstFlowAndEndsTheRun) {
  const std::string flows =
      write("f.txt", "2\n0 4 3 100 900000000000 2.001\n1 4 3 100 900000000000 2.0011\n");
  const auto with = [&](const std::string& keys) {
    return Arguments{"hpcc", config(keys), two_racks(), flows};
  };
  EXPECT_THAT(imported(with("SIMULATOR_STOP_TIME 2.0013\n")), HasSubstr("stop: 300us"));
  succeed({"sim", path("i.yaml"), "-o", path("out")});
  EXPECT_EQ(figure("duration_us"), 300);
  EXPECT_THAT(imported(with("FLOWGEN_STOP_TIME 2.101\n")), HasSubstr("stop: 10100ms"));
  EXPECT_THAT(imported(with("SIMULATOR_STOP_TIME 40000000000000.00\n")), Not(HasSubstr("stop:")));
  EXPECT_THAT(import(with("SIMULATOR_STOP_TIME 1\n")).errors, HasSubstr("so nothing would run"));
}

TEST_F(HpccFamily, ConweavesLinkGoesDownFromTheStartOfItsFlows) {
  EXPECT_THAT(imported({"conweave", config("FLOWGEN_START_TIME 1.0\nLINK_DOWN 70 6 8\n"),
                        two_racks(), write("f.txt", "1\n0 1 3 9000 1.00002\n")}),
              HasSubstr("{kind: link-down, link: [leaf0, spine0], at: 50us}"));
}

}  // namespace
}  // namespace weir::test
