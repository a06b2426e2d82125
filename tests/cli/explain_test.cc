#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// h3 and h4 send through one spine. h3 joins h1 in sending to h0, and h4 only passes by.
constexpr const char* kVictim =
    R"(topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 3, uplink_rate: 200Gbps, buffer: 2MB}
policy: {classes: [{name: training, cc: none}]}
workloads:
  - {name: writes, kind: incast, senders: [h1, h3], receiver: h0, size: 10MB}
  - {name: bystander, kind: flows, flows: [{src: h4, dst: h2, size: 10MB}]}
)";

class Explain : public CommandTest {
 protected:
  std::string of(const std::string& yaml, const Arguments& extra = {}) {
    run({"sim"}, yaml, extra);
    const Outcome outcome = weir({"explain", path("out")});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return outcome.output;
  }
};

TEST_F(Explain, AnIncastsPausesAreTracedToItsPortAndItsVictimIsNamed) {
  const std::string text = of(kVictim);
  EXPECT_THAT(text, StartsWith("1. Incast at leaf0-h0"));
  EXPECT_THAT(text, ::testing::ContainsRegex("\n     spine0-leaf0 for [^\n]*\n       leaf1-spine0 "
                                             "for [^\n]*\n         h[34]-leaf1 for"));
  EXPECT_THAT(text, HasSubstr("Victims:\n     h4 to h2 in 'bystander', held for"));
  EXPECT_THAT(text, Not(HasSubstr("in 'writes', held")));
}

TEST_F(Explain, AVictimOfSeveralQueuePairsIsNamedOnce) {
  const std::string text =
      of(kVictim, {"--set",
                   "workloads.bystander.flows=[{src: h4, dst: h2, size: 10MB}, "
                   "{src: h4, dst: h2, size: 10MB}]"});
  const auto incidents = nlohmann::json::parse(text_of(path("out/incidents.json")));
  ASSERT_EQ(incidents["incidents"][0]["victims"].size(), 2);
  EXPECT_THAT(text,
              ::testing::ContainsRegex(
                  "^1. [^V]*Victims:\n     h4 to h2 in 'bystander', held for [^\n]*\n   [A-Z]"));
}

TEST_F(Explain, AHashCollisionIsToldFromOversubscription) {
  const std::string ring = R"(topology: {kind: leaf-spine, leaves: 2, spines: 3, hosts_per_leaf: 3}
workloads: [{kind: all-reduce, placement: spread, size: 16MB}])";
  EXPECT_THAT(of(ring), StartsWith("1. Hash collision at leaf"));
  EXPECT_THAT(of(ring, {"--set", "topology.spines=1"}), StartsWith("1. Oversubscription at leaf"));
}

TEST_F(Explain, ASlowReceiverIsNamedWithItsVictim) {
  const std::string text = of(shipped("slow-receiver"));
  EXPECT_THAT(text, StartsWith("1. Slow receiver at leaf0-h0"));
  EXPECT_THAT(text, HasSubstr("the ECN thresholds are not the cause"));
  EXPECT_THAT(text, HasSubstr("h3 to h1 in 'bystander', held for"));
}

TEST_F(Explain, AStormAndADeadlockAreToldApartEvenInAFailedRun) {
  const std::string storm =
      of(kVictim, {"--set", "faults=[{kind: pause-storm, host: h0, at: 20us}]"});
  EXPECT_THAT(storm, StartsWith("The run failed"));
  EXPECT_THAT(storm, HasSubstr("1. Storm at leaf0-h0"));
  EXPECT_THAT(storm, HasSubstr("The scenario's faults:\n  pause-storm host=h0 at=20us\n"));
  EXPECT_THAT(storm, HasSubstr("h4 to h2 in 'bystander', held for"));
  EXPECT_THAT(storm, Not(::testing::ContainsRegex("Deadlock|Slow receiver")));
  for (const char* watchdog : {"policy.watchdog=off", "policy.watchdog.action=drop"}) {
    const std::string deadlock = of(shipped("pfc-deadlock"), {"--set", watchdog});
    EXPECT_THAT(deadlock, HasSubstr("1. Deadlock at leaf0-spine0"));
    EXPECT_THAT(deadlock, ::testing::ContainsRegex("spine0-leaf0 for [^\n]*\n +leaf0-spine0 for"));
    EXPECT_THAT(deadlock, Not(HasSubstr("Storm")));
  }
}

TEST_F(Explain, AFailedLinkIsNotTakenForCongestion) {
  EXPECT_THAT(of(kOneFlow, {"--set",
                            "faults=[{kind: link-down, link: [h0, sw0], at: 20us, duration: 200us, "
                            "reroute_after: 1s}]"}),
              StartsWith("1. Link failure at sw0-h0"));
}

TEST_F(Explain, APortsChangesComeWithTheirInputsAndReasons) {
  EXPECT_THAT(of(shipped("checkpoint")), HasSubstr(" x mark earlier\n"));
  const Outcome outcome = weir({"explain", path("out"), "--port", "leaf0-h0"});
  EXPECT_THAT(outcome.output,
              HasSubstr("   was 400 KB to 1.6 MB at 0.2, alpha 0.125\n   why: mark earlier"));
  EXPECT_THAT(outcome.output, HasSubstr("   saw at 300 us: a peak of"));
}

TEST_F(Explain, WhatIsNotARunIsRefused) {
  EXPECT_THAT(of(kOneFlow), StartsWith("No queue marked"));
  EXPECT_EQ(weir({"explain", path("tmp")}).status, 2);
  EXPECT_THAT(weir({"explain", path("out"), "--port", "eth0"}).errors, HasSubstr("such as sw0-h0"));
  write("out/alarms.csv", "time_us,kind,state,text\r\n\r\nsoon,storm,raised,x\r\n");
  EXPECT_THAT(weir({"explain", path("out")}).errors, HasSubstr("alarms.csv:3: time_us is 'soon'"));
  write("out/incidents.json", "{\"format\": 1, \"incidents\": [{}]}");
  EXPECT_EQ(weir({"explain", path("out")}).status, 2);
}

}  // namespace
}  // namespace weir::test
