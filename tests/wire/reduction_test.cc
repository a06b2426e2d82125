#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "support/scenarios.h"
#include "weir/core/error.h"
#include "weir/lab/frames/reduction_check.h"

namespace weir::test {
namespace {

// Carries each transfer of the first workload once all that it waits for has arrived, choosing
// among those at random. Returns how many values were checked.
uint64_t play(const Scenario& scenario, uint64_t seed, std::optional<int> damaged_packet = {}) {
  const TrafficPlan plan(scenario);
  const WorkloadGraph& graph = plan.workloads[0].graph;
  lab::ReductionCheck check(scenario, plan, 1_GB);
  const std::vector<Step>& steps = graph.steps();
  std::vector<uint32_t> started(steps.size());
  std::vector<uint32_t> done(steps.size());
  std::set<std::pair<StepId, uint32_t>> arrived;
  std::map<QpId, std::deque<std::pair<StepId, uint32_t>>> posted;
  std::map<QpId, uint32_t> psns;
  std::function<void(StepId)> advance;
  const auto finish = [&](StepId id, uint32_t run) {
    arrived.emplace(id, run);
    while (arrived.erase({id, done[id]}) != 0) ++done[id];
    for (const StepId next : graph.successors_of(steps[id])) advance(next);
  };
  advance = [&](StepId id) {
    const Step& step = steps[id];
    const auto is_met = [&](const Dependency& on) {
      return done[on.first] >= std::min<int64_t>(on.pace.needs(started[id]), steps[on.first].count);
    };
    while (started[id] < step.count && std::ranges::all_of(graph.dependencies_of(step), is_met)) {
      const uint32_t run = started[id]++;
      if (step.kind != Step::Kind::transfer) {
        finish(id, run);
        continue;
      }
      const QpId qp = step.subject + 2 * ((step.first_lane + run) % step.lanes);
      check.posted(qp, id, run, graph.size_of(step, run));
      posted[qp].emplace_back(id, run);
    }
  };
  for (StepId id = 0; id < steps.size(); ++id) advance(id);
  RandomStream draws(seed, Draw::jitter, 0);
  for (int packets = 0; !posted.empty();) {
    const auto chosen = std::next(posted.begin(), static_cast<int64_t>(draws.below(posted.size())));
    const QpId qp = chosen->first;
    const auto [id, run] = chosen->second.front();
    chosen->second.pop_front();
    if (chosen->second.empty()) posted.erase(chosen);
    for (Bytes left = graph.size_of(steps[id], run);
         left > 0_B && !plan.queue_pairs[qp].within_host; left -= scenario.transport.mtu) {
      const std::span<const uint8_t> values = check.payload_of(qp, RcHeader{.psn = psns[qp]});
      std::vector<uint8_t> payload(values.begin(), values.end());
      if (!payload.empty()) {
        EXPECT_EQ(std::ssize(payload), std::min(left, scenario.transport.mtu).count());
        if (packets++ == damaged_packet) payload.front() ^= 1U;
      }
      for (int copy = 0; copy < 2; ++copy) check.receive(qp, psns[qp], payload);
      ++psns[qp];
    }
    check.delivered(qp);
    check.acknowledged(qp);
    finish(id, run);
  }
  return check.values_checked();
}

Scenario all_reduce(const std::string& settings,
                    const std::string& topology = "kind: star, hosts: 8",
                    const Overrides& overrides = {}) {
  return scenario_of(
      fmt::format("topology: {{{}, mtu: 1024}}\nworkloads: [{{kind: all-reduce, {}}}]", topology,
                  settings),
      overrides);
}

TEST(Reduction, EveryBareAlgorithmGivesEveryRankTheSumInAnyOrder) {
  for (const std::string algorithm : {"ring", "tree", "halving-doubling", "hierarchical"}) {
    const bool takes_any_size = algorithm == "ring" || algorithm == "tree";
    for (const int size : {takes_any_size ? 1 : 24, takes_any_size ? 300'007 : 300'000}) {
      for (const char* more : {"", ", channels: 3, queue_pairs: 2", ", group_size: 4, stride: 2"}) {
        const std::string settings =
            fmt::format("algorithm: {}, window: 32KiB, size: {}B{}", algorithm, size, more);
        EXPECT_EQ(play(all_reduce(settings, "kind: star, hosts: 8", {kIdealCalibration}), size),
                  8 * size)
            << settings;
      }
    }
    EXPECT_EQ(play(all_reduce("size: 64KiB, window: 32KiB, algorithm: " + algorithm,
                              "kind: rail-optimised, hosts: 2, rails: 4", {kIdealCalibration}),
                   1),
              8 << 16);
  }
}

TEST(Reduction, NcclsAlgorithmsGiveEveryRankTheSumUnderEachProtocol) {
  for (const char* method :
       {"ring, protocol: ll", "ring, protocol: ll128", "ring, protocol: simple, window: 16KiB",
        "tree, protocol: ll", "tree, protocol: ll128", "tree, protocol: simple, window: 16KiB"}) {
    for (const int size : {1, 250'007}) {
      for (const char* more : {", channels: 1, queue_pairs: 3", ", pxn: off", ", stride: 2"}) {
        const std::string settings = fmt::format("algorithm: {}, size: {}B{}", method, size, more);
        EXPECT_EQ(play(all_reduce(settings, "kind: rail-optimised, hosts: 3, rails: 2"), size),
                  6 * size)
            << settings;
      }
    }
  }
  for (const std::string algorithm : {"halving-doubling", "hierarchical"}) {
    EXPECT_EQ(play(all_reduce("size: 64KiB, channels: 2, window: 32KiB, algorithm: " + algorithm,
                              "kind: rail-optimised, hosts: 2, rails: 4"),
                   1),
              8 << 16);
  }
}

TEST(Reduction, OneWrongBitIsFound) {
  for (const int packet : {0, 500, 1000}) {
    EXPECT_THAT([&] { play(all_reduce("size: 100KB"), 1, packet); },
                ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("was reduced to")));
  }
}

TEST(Reduction, WhatCannotBeCheckedIsNamed) {
  for (const char* settings : {"size: 1001B, algorithm: halving-doubling",
                               "size: 2MB, algorithm: ring", "size: 1KB, algorithm: nvls"}) {
    const Scenario scenario = all_reduce(settings, "kind: rail-optimised, hosts: 2, rails: 4");
    EXPECT_THAT(lab::ReductionCheck(scenario, TrafficPlan(scenario), 10_MB).unchecked(),
                ::testing::ElementsAre("all-reduce"));
  }
}

}  // namespace
}  // namespace weir::test
