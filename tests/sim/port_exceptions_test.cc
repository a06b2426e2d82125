#include <gmock/gmock.h>

#include "sim/simulated.h"
#include "weir/core/error.h"
#include "weir/core/topology/buffer_sizes.h"
#include "weir/core/topology/port_classes.h"

namespace weir::test {
namespace {

// h1 and h2 send to h0, and h3 keeps the way back to them busy in priority 0.
std::string with_exceptions(const std::string& by_port, const std::string& topology = "") {
  return "topology: {kind: custom, hosts: 5, switches: [s], " + topology +
         "links: [[h0, s:e0], [h1, s:e1], [h2, s:e2], [h3, s:e3], [h4, s:e4]]}\n"
         "policy:\n  classes: [{name: a, ecn: {kmin: 20KB, kmax: 80KB}}, {name: b, priority: 0, "
         "cc: none}]\n  by_port: [" +
         by_port +
         "]\n"
         "workloads:\n- {name: job, kind: incast, receiver: h0, senders: [h1, h2], size: 2MB}\n"
         "- {name: back, class: b, kind: incast, receiver: h1, senders: [h3, h4], size: 4MB}\n";
}

TEST(PortExceptions, EachPartComesFromTheLastItemThatGivesIt) {
  const Scenario scenario =
      scenario_of(with_exceptions("{switches: s, ecn: {kmin: 1KB}, pfc: {alpha: 2}}, {switches: s, "
                                  "ports: [e1, h2], pfc: {headroom: 77KB}}"));
  const auto thresholds = [&](PortId port) {
    return initial_thresholds(scenario.policy, scenario.policy.classes[0], scenario.topology, port);
  };
  EXPECT_EQ(thresholds(1), (Thresholds{1_KB, 80_KB, 0.2, 2}));
  EXPECT_EQ(thresholds(3), (Thresholds{1_KB, 80_KB, 0.2, 0.125}));
  EXPECT_EQ(headroom_of(scenario, scenario.policy.classes[0], 5), 77_KB);
  EXPECT_NE(headroom_of(scenario, scenario.policy.classes[1], 5), 77_KB);
}

TEST(PortExceptions, APortWithoutEcnMarksNothing) {
  EXPECT_GT(simulated(with_exceptions("{switches: s, ports: e1, ecn: off}")).fabric.ecn_marks, 0);
  EXPECT_EQ(simulated(with_exceptions("{switches: s, ports: e0, ecn: off}")).fabric.ecn_marks, 0);
}

TEST(PortExceptions, CnpsInABusyQueueComeLate) {
  const auto marks = [](const std::string& by_port) {
    return simulated(with_exceptions(by_port)).fabric.ecn_marks;
  };
  EXPECT_GT(marks("{switches: s, cnp_priority: 0}"), marks(""));
}

TEST(PortExceptions, AChipSizesTheBufferAndTheHeadroom) {
  const Scenario scenario = scenario_of(
      with_exceptions("", "chip: spectrum3, by_switch: [{switches: [s], chip: tomahawk4}], "));
  const Chip& chip = *scenario.memory_of(5).chip;
  const Bytes headroom =
      size_headroom(chip, 100_Gbps, 2_us, scenario.transport.largest_frame()).total;
  EXPECT_EQ(chip.name, "tomahawk4");
  EXPECT_EQ(shared_pool_size(scenario, 5), chip.buffer - (headroom + kIngressReserve) * 10);
}

TEST(PortExceptions, WhatWouldHaveNoEffectIsRefused) {
  for (const auto& [item, complaint] :
       {std::pair("{switches: t, ecn: off}", "unknown host or switch 't'"),
        std::pair("{switches: s, ports: e9, ecn: off}", "at or to 'e9'"),
        std::pair("{switches: s}", "this changes nothing"),
        std::pair("{switches: s, class: b, ecn: {}}", "in a class without ECN"),
        std::pair("{switches: s, priority: 4, ecn: off}", "beside priority"),
        std::pair("{switches: s, ecn: {kmin: 1MB}}", "is above kmax")}) {
    EXPECT_THAT([own = item] { scenario_of(with_exceptions(own)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(complaint)));
  }
}

}  // namespace
}  // namespace weir::test
