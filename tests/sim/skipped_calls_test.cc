// A fast run skips repeated calls that stay inside a host.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/scenarios.h"
#include "weir/core/engine/native_engine.h"
#include "weir/core/run/run.h"
#include "weir/sim/direct_control.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::test {
namespace {

struct Skipping {
  WorkloadResult result;
  double share_skipped;
};

struct PostedBytes final : TransferListener {
  void posted(QpId sender, StepId /*step*/, uint32_t /*run*/, Bytes size) override {
    if (sender < queue_pairs) total += size;
  }
  void delivered(QpId /*sender*/) override {}
  void acknowledged(QpId /*sender*/) override {}

  size_t queue_pairs = 0;  // of the first workload
  Bytes total;
};

Skipping run_in_hosts(const std::string& workloads, bool is_fast, const Overrides& overrides = {}) {
  Scenario scenario = scenario_of(
      fmt::format("topology: {{kind: rail-optimised, hosts: 2, rails: 4}}\nworkloads: [{}]",
                  workloads),
      overrides);
  scenario.is_fast = is_fast;
  const TrafficPlan plan(scenario);
  sim::SimulatedHosts hosts(scenario, plan.queue_pairs);
  sim::DirectControl control(scenario);
  NativeEngine engine;
  weir::Run run(scenario, plan, {engine, [&](PortId /*nic*/) -> HostPath& { return hosts; }},
                control);
  hosts.watch(run.fabric());
  PostedBytes posted;
  posted.queue_pairs = 2 * plan.workloads.front().graph.connections().size();
  run.listen_to_transfers(posted);
  run.start({});
  run.start_jobs();
  engine.run_until(kNever);
  const Job& job = run.jobs().front();
  return {run.result().workloads.front(),
          std::max(0.0, 1 - posted.total.over(job.total_payload()))};
}

// Returns the share that was skipped.
double expect_alike_when_fast(const std::string& keys, double tolerance) {
  SCOPED_TRACE(keys);
  const std::string job = fmt::format("{{kind: training, channels: 4, {}}}", keys);
  const auto [full, none] = run_in_hosts(job, false);
  const auto [fast, share] = run_in_hosts(job, true);
  EXPECT_EQ(none, 0);
  EXPECT_NEAR(fast.iterating.over(full.iterating), 1, tolerance);
  EXPECT_EQ(fast.summary.completed, full.summary.completed);
  EXPECT_EQ(fast.summary.delivered, full.summary.delivered);
  EXPECT_NEAR(fast.summary.fct.mean.over(full.summary.fct.mean), 1, 0.01);
  return share;
}

constexpr const char* kTensorLayers = R"(steps: [{repeat: 200, steps: [{compute: 500us},
    {collective: all-reduce, size: 8MB, group_size: 4}]}])";

TEST(SkippedCalls, AreExactWhereRanksEnterTogether) {
  EXPECT_GT(expect_alike_when_fast(fmt::format("iterations: 2, {}", kTensorLayers), 0), 0.99);
}

TEST(SkippedCalls, AreSampledWhereRanksEnterApart) {
  EXPECT_GT(expect_alike_when_fast(fmt::format("jitter: 10%, {}", kTensorLayers), 0.01), 0.9);
  // Only the first pass has much skew, so it must not stand for the rest.
  EXPECT_GT(expect_alike_when_fast(R"(stragglers: {h0.3: 1.5}, steps: [{compute: 40ms},
      {repeat: 400, steps: [{collective: all-to-all, size: 8MB, group_size: 4}, {compute: 1us}]}])",
                                   0.005),
            0.9);
}

TEST(SkippedCalls, RunInFullBesideAnotherCallOnTheSameLinks) {
  const double share = expect_alike_when_fast(R"(parallel: {tensor: 2, pipeline: 2},
      steps: [{micro_batches: 4, layers: 40, activations: 1KB,
        forward: [{compute: 1ms}, {collective: all-reduce, size: 8MB, group: tensor}],
        backward: [{compute: 1ms}, {collective: all-reduce, size: 16MB, group: data, overlap: true},
                   {compute: 20us}, {collective: all-reduce, size: 8MB, group: tensor}]}])",
                                              0.01);
  EXPECT_GT(share, 0.1);
  EXPECT_LT(share, 0.9);
}

TEST(SkippedCalls, ThatComeOnceAreLearntFromAServerThatGetsThereSooner) {
  const std::string steps =
      "steps: [{compute: 2s}, {collective: all-reduce, size: 800MB, group_size: 4}]";
  EXPECT_EQ(expect_alike_when_fast(steps, 1e-9), 0);
  EXPECT_EQ(
      expect_alike_when_fast(steps + ", stragglers: {h1.0: 2, h1.1: 2, h1.2: 2, h1.3: 2}", 1e-9),
      0.5);
}

TEST(SkippedCalls, AreLeftAloneOnAHostWhoseLinksAnotherWorkloadUses) {
  const std::string job = fmt::format("{{kind: training, {}}}", kTensorLayers);
  const double alone = run_in_hosts(job, true).share_skipped;
  EXPECT_GT(alone, 0.9);
  EXPECT_DOUBLE_EQ(
      run_in_hosts(job + ", {kind: flows, flows: [{src: h1.0, dst: h1.1, size: 1KB}]}", true)
          .share_skipped,
      alone / 2);
}

TEST(SkippedCalls, CountInTheFlowsOfARunThatIsStopped) {
  const std::string job = fmt::format("{{kind: training, {}}}", kTensorLayers);
  const FlowSummary full = run_in_hosts(job, false, {"stop=50ms"}).result.summary;
  const FlowSummary fast = run_in_hosts(job, true, {"stop=50ms"}).result.summary;
  EXPECT_NEAR(fast.delivered.over(full.delivered), 1, 0.02);
  EXPECT_EQ(fast.completed, 0);
}

}  // namespace
}  // namespace weir::test
