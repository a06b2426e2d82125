// --fast, in each command that takes or refuses it.
#include "studies/study_test.h"

namespace weir::test {
namespace {

using FastOption = StudyTest;

TEST_F(FastOption, ARunSaysThatItWasFastAndPacketsStayTheDefault) {
  EXPECT_THAT(succeed("$WEIR sim s.yaml -o out --fast"), HasSubstr("It was a fast run"));
  EXPECT_THAT(text_of(path("out/scenario.yaml")), HasSubstr("\nfast: true\n"));
  EXPECT_THAT(text_of(path("out/result.json")), HasSubstr("share_skipped"));
  EXPECT_THAT(succeed("$WEIR report out >&2; cat out/report.html"), HasSubstr("It was a fast run"));
  EXPECT_THAT(succeed("$WEIR replay out"), HasSubstr("the same result"));
  EXPECT_THAT(succeed("$WEIR sim s.yaml -o out; cat out/result.json"),
              ::testing::AllOf(Not(HasSubstr("fast run")), Not(HasSubstr("share_skipped"))));
}

TEST_F(FastOption, ASweepKeepsFastRunsApartFromThoseOfPackets) {
  succeed("$WEIR sweep s.yaml -o out");
  const std::vector<std::string> of_packets = column("run");
  const Outcome fast = script("$WEIR sweep s.yaml -o out --fast");
  EXPECT_THAT(fast.errors, Not(HasSubstr("made already")));
  EXPECT_THAT(fast.output, HasSubstr("The run was fast, and skipped "));
  EXPECT_NE(column("run"), of_packets);
  EXPECT_EQ(column("share_skipped").size(), 1U);
  EXPECT_THAT(script("$WEIR sweep s.yaml -o out").errors, HasSubstr("with 1 made already"));
  EXPECT_EQ(column("run"), of_packets);
}

TEST_F(FastOption, WhatSendsEveryPacketRefusesItWithARemedy) {
  write("p.yaml", "classes: [{name: training, priority: 3}]\n");
  for (const auto& [command, remedy] :
       {std::pair("sim s.yaml -o out --fast --engine ns3", "use --engine native"),
        {"run s.yaml -o out --fast", "only `weir sim`"},
        {"lab run s.yaml -o out --set fast=true", "use `weir sim`"},
        {"compare s.yaml p.yaml --fast --paired", "use `weir sim`"}}) {
    const Outcome outcome = script(std::string("$WEIR ") + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.errors, HasSubstr(remedy));
  }
}

TEST_F(FastOption, TcpInAFastComparisonSendsPacketsAndSaysSo) {
  write("v.yaml",
        "topology: {kind: star, hosts: 2}\n"
        "workloads: [{name: copy, kind: incast, receiver: h0, size: 20KB}]\n"
        "variants: {roce: seed=1, tcp: transport.kind=tcp}\n");
  const Outcome outcome = script("$WEIR compare v.yaml --fast --seeds 2");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("so this is no fast run"));
  EXPECT_THAT(outcome.output, HasSubstr("2 of 4 runs were fast"));
}

}  // namespace
}  // namespace weir::test
