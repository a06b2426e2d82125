#include <gtest/gtest.h>

#include "weir/core/topology/routing.h"
#include "weir/core/topology/shapes.h"
#include "weir/core/workload/ring_all_reduce.h"

namespace weir {
namespace {

class RoutingTest : public ::testing::Test {
 protected:
  NodeId node(const std::string& name) const { return topology.find_node(name).value(); }
  PortId nic(NodeId host) const { return topology.node(host).ports[0]; }
  void fail(const std::string& a, const std::string& b) {
    routing.take_down(topology.find_port(node(a), node(b)).value());
  }
  // How many of 4,000 source ports leave leaf0 for h2 by each port.
  std::map<std::string, int> spread() {
    std::map<std::string, int> counts;
    for (uint16_t port = 0; port < 4000; ++port) {
      const PortId out = routing.next_hop(node("leaf0"), nic(2), path_hash(nic(0), nic(2), port));
      ++counts[out == kNoPort ? "none" : topology.port_name(out)];
    }
    return counts;
  }

  Topology topology = make_leaf_spine({2, 4, 2, {}, {}});
  Routing routing{topology};
};

TEST_F(RoutingTest, EcmpSpreadsFlowsEvenly) {
  const auto counts = spread();
  ASSERT_EQ(counts.size(), 4);
  for (const auto& [port, count] : counts) EXPECT_NEAR(count, 1000, 100) << port;
}

TEST_F(RoutingTest, TrafficWithinALeafStaysThere) {
  EXPECT_EQ(topology.port_name(routing.next_hop(node("leaf0"), nic(1), 7)), "leaf0-h1");
}

TEST_F(RoutingTest, ALeafAvoidsASpineThatHasLostTheDestination) {
  spread();
  fail("spine2", "leaf1");
  EXPECT_EQ(spread().size(), 3);
  EXPECT_FALSE(spread().contains("leaf0-spine2"));
  for (const char* spine : {"spine0", "spine1", "spine3"}) fail("leaf0", spine);
  EXPECT_EQ(spread()["none"], 4000);
}

TEST(RingAllReduce, EachRankSendsTwiceTheDataLessItsOwnShare) {
  const RingAllReduce ring({.ranks = {0, 1, 2, 3}, .size = 100_MB, .channels = 2});
  const WorkloadGraph graph = ring.build();
  ASSERT_EQ(graph.flows().size(), 8);
  for (const Flow& flow : graph.flows()) EXPECT_EQ(flow.size, 75_MB);
  EXPECT_EQ(ring.bandwidth_basis().bus_factor, 1.5);
  EXPECT_LE(graph.steps().size(), ring.step_bound());
  for (const Step& step : graph.steps()) EXPECT_LE(Bytes(step.amount), 1_MiB);
}

}  // namespace
}  // namespace weir
