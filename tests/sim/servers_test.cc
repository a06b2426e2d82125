// Servers that differ in their GPUs, and GPUs that are linked directly.
#include <fmt/format.h>

#include "sim/simulated.h"
#include "weir/core/error.h"
#include "weir/core/scenario/traffic_plan.h"

namespace weir::test {
namespace {

class Servers : public ::testing::Test {
 protected:
  // Each host's n-th NIC is on the switch railn, and a spine joins those.
  static std::string on_rails(const std::vector<int>& nics,
                              const std::string& keys = "fast_domain: {}") {
    std::string links;
    std::string rails;
    for (int rail = 0; rail < std::ranges::max(nics); ++rail) {
      rails += fmt::format("rail{}, ", rail);
      links += fmt::format("[rail{}, spine], ", rail);
      for (size_t host = 0; host < nics.size(); ++host) {
        if (rail < nics[host]) links += fmt::format("[h{}, rail{}], ", host, rail);
      }
    }
    return fmt::format(
        "topology: {{kind: custom, hosts: {}, switches: [{}spine], links: [{}], {}}}\n",
        nics.size(), rails, links, keys);
  }

  // 10 MB take 100 us on a link.
  static double in_one_server(int gpus, const std::string& links, const std::string& workload) {
    return completion_us(simulated(
        on_rails({gpus}, fmt::format("fast_domain: {{rate: 800G, delay: 0, links: {}}}", links)) +
            fmt::format("workloads: [{{{}}}]", workload),
        {kIdealCalibration}));
  }

  static std::string flows(const std::vector<std::pair<int, int>>& pairs) {
    std::string text;
    for (const auto& [from, to] : pairs)
      text += fmt::format("{{src: h0.{}, dst: h0.{}, size: 10MB}}, ", from, to);
    return "kind: flows, flows: [" + text + "]";
  }

  static void expect_refused(const std::string& topology, const std::string& text) {
    EXPECT_THAT([&] { scenario_of(topology + kAnyJob); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(text)));
  }

  static constexpr const char* kAnyJob = "workloads: [{kind: all-reduce, size: 1MB}]";
};

TEST_F(Servers, EachHasItsOwnRanksAndNames) {
  const Topology topology =
      scenario_of(on_rails({4, 1, 4, 2}, "fast_domain: {}, gpus_per_host: {h2: 2}") + kAnyJob)
          .topology;
  std::vector<std::string> names;
  for (RankId rank = 0; rank < topology.rank_count(); ++rank) {
    names.push_back(topology.rank_name(rank));
    EXPECT_EQ(topology.nics_of(rank).size(), topology.host_of(rank) == 2 ? 2 : 1);
    EXPECT_EQ(topology.bond_of(topology.nics_of(rank).back()).data(),
              topology.nics_of(rank).data());
  }
  EXPECT_THAT(names, ::testing::ElementsAre("h0.0", "h0.1", "h0.2", "h0.3", "h1", "h2.0", "h2.1",
                                            "h3.0", "h3.1"));
}

TEST_F(Servers, PxnTakesTheReceiversRailWhereTheSenderHasIt) {
  const Scenario scenario = scenario_of(on_rails({2, 4}) + R"(workloads: [{kind: flows, flows: [
      {src: h1.3, dst: h0.1, size: 1B}, {src: h0.0, dst: h1.1, size: 1B},
      {src: h0.0, dst: h1.3, size: 1B}]}])");
  const TrafficPlan plan(scenario);
  const auto exit_of = [&](size_t flow) {
    return scenario.topology.port_name(plan.queue_pairs[2 * flow].nic);
  };
  EXPECT_EQ(exit_of(0), "h1-rail1");
  EXPECT_EQ(exit_of(1), "h0-rail1");
  EXPECT_EQ(exit_of(2), "h0-rail0");
}

TEST_F(Servers, ARingIsAsFastAsItsSmallestServersNics) {
  const auto time_on = [](const std::vector<int>& nics) {
    return completion_us(simulated(on_rails(nics) + "workloads: [{kind: all-reduce, size: 12MB}]",
                                   {kIdealCalibration}));
  };
  const double alike = time_on({2, 2, 2});
  EXPECT_NEAR(time_on({4, 2}) / alike, 1, 0.1);
  EXPECT_NEAR(time_on({2, 4}) / alike, 1, 0.1);
}

TEST_F(Servers, EveryCollectiveEndsOnAnyMix) {
  for (const char* kind :
       {"all-reduce, algorithm: ring", "all-reduce, algorithm: tree",
        "all-reduce, algorithm: hierarchical", "all-reduce, algorithm: in-network",
        "all-reduce, pxn: off", "all-gather", "broadcast", "gather", "all-to-all"}) {
    for (const char* calibration : {kIdealCalibration, "calibration=h100"}) {
      EXPECT_GT(completion_us(simulated(
                    on_rails({4, 1, 3}, "fast_domain: {by_host: [{hosts: h0, links: ring}]}") +
                        fmt::format("workloads: [{{kind: {}, size: 256KB}}]", kind),
                    {calibration})),
                0)
          << kind;
    }
  }
}

TEST_F(Servers, EachDirectLinkHasItsOwnRate) {
  EXPECT_NEAR(in_one_server(4, "switch", flows({{0, 1}, {0, 2}, {0, 3}})), 300, 0.1);
  EXPECT_NEAR(in_one_server(4, "mesh", flows({{0, 1}, {0, 2}, {0, 3}, {1, 0}})), 100, 0.1);
  EXPECT_NEAR(in_one_server(3, "[[0, 1], {link: [1, 2], rate: 200G}]", flows({{2, 1}})), 400, 0.1);
  const Topology usual =
      scenario_of(on_rails({4}, "fast_domain: {links: mesh}") + kAnyJob, {kIdealCalibration})
          .topology;
  EXPECT_EQ(usual.fast_link(0, 3).rate, 1200_Gbps);
}

TEST_F(Servers, APairWithNoLinkLoadsTheLinksBetween) {
  EXPECT_NEAR(in_one_server(5, "ring", flows({{0, 2}, {0, 3}})), 100, 0.1);
  EXPECT_NEAR(in_one_server(5, "ring", flows({{0, 2}, {1, 2}})), 200, 0.1);
}

// Each GPU sends 15 MB in all.
TEST_F(Servers, TheChannelsOfARingUseEveryLink) {
  const std::string job = "kind: all-reduce, size: 10MB, channels: 6";
  EXPECT_NEAR(in_one_server(4, "switch", job), 150, 5);
  EXPECT_NEAR(in_one_server(4, "ring", job), 150.0 / 2, 5);
  EXPECT_NEAR(in_one_server(4, "[[0, 2], [2, 1], [1, 3], [3, 0]]", job), 150.0 / 2, 5);
  EXPECT_NEAR(in_one_server(4, "mesh", job), 150.0 / 3, 5);
}

TEST_F(Servers, WhatCannotBeBuiltIsRefused) {
  expect_refused(on_rails({4}, "fast_domain: {links: [[0, 1], [2, 3]]}"), "from h0.0 to h0.2");
  expect_refused(on_rails({2}, "fast_domain: {links: [[0, 2]]}"), "from 0 to 1");
  expect_refused(on_rails({2}, "fast_domain: {links: [[0, 1], [1, 0]]}"), "linked already");
  expect_refused(on_rails({4, 3}, "fast_domain: {}, gpus_per_host: 2"), "h1 share its 3 NICs");
  expect_refused(on_rails({2, 2}, "fast_domain: {by_host: [{hosts: all}, {hosts: h1}]}"),
                 "h1 is in two items");
  EXPECT_THAT(
      [] {
        scenario_of(on_rails({4}, "fast_domain: {links: mesh}") + kAnyJob,
                    {"workloads.0.algorithm=nvls"});
      },
      ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("linked directly")));
}

TEST_F(Servers, UnderOneLeafEachAreThoseOfTheSameWiringByHand) {
  const std::string job = "\nworkloads: [{kind: all-to-all, size: 4MB}]";
  const std::string shape =
      "topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 1, gpus_per_host: 2, "
      "rate: 100G";
  const double by_hand =
      completion_us(simulated("topology: {kind: custom, hosts: 2, switches: [leaf0, leaf1, "
                              "spine0], fast_domain: {}, rate: 100G, links: ["
                              "[h0, leaf0], [h0, leaf0], [h1, leaf1], [h1, leaf1], {link: [leaf0, "
                              "spine0], rate: 50G}, {link: [leaf1, spine0], rate: 50G}]}" +
                              job));
  EXPECT_EQ(completion_us(simulated(shape + ", oversubscription: 4}" + job)), by_hand);
  EXPECT_LT(completion_us(simulated(shape + ", oversubscription: 1}" + job)), by_hand / 2);
  EXPECT_THROW(simulated(shape + ", nics_per_host: 2}" + job), InputError);
  EXPECT_THROW(
      simulated(
          "topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 1, fast_domain: {}}" +
          job),
      InputError);
}

}  // namespace
}  // namespace weir::test
