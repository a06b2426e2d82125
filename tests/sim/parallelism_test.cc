// Training jobs with pipelines, groups and ZeRO, against their closed forms.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/simulated.h"

namespace weir::test {
namespace {

std::string job_on_star(uint32_t hosts, const std::string& keys) {
  return fmt::format("topology: {{kind: star, hosts: {}}}\nworkloads: [{{kind: training, {}}}]\n",
                     hosts, keys);
}

RunResult run_bare_job(uint32_t hosts, const std::string& keys) {
  return simulated(job_on_star(hosts, keys), {kIdealCalibration});
}

Bytes delivered_to(const RunResult& result, RankId rank) {
  Bytes sum;
  for (const FlowResult& flow : result.workloads.front().flows) {
    if (flow.destination == rank) sum += flow.record.delivered;
  }
  return sum;
}

TEST(Pipeline, OnAnIdleFabricTheBubbleIsItsClosedForm) {
  for (const auto& [stages, batches, chunks] : std::vector<std::array<uint32_t, 3>>{{2, 1, 1},
                                                                                    {2, 8, 1},
                                                                                    {4, 2, 1},
                                                                                    {4, 16, 1},
                                                                                    {8, 32, 1},
                                                                                    {16, 20, 1},
                                                                                    {2, 2, 2},
                                                                                    {2, 8, 4},
                                                                                    {4, 4, 2},
                                                                                    {4, 16, 3},
                                                                                    {8, 32, 2},
                                                                                    {8, 16, 6}}) {
    const std::string shape = fmt::format("p {}, m {}, v {}", stages, batches, chunks);
    const RunResult result = simulated(job_on_star(
        stages, fmt::format("parallel: {{pipeline: {}, chunks: {}}}, steps: [{{micro_batches: {}, "
                            "activations: 64KB, forward: [{{compute: 10ms}}], backward: "
                            "[{{compute: 20ms}}]}}]",
                            stages, chunks, batches)));
    const double expected = (stages - 1.0) / (batches * chunks);
    const WorkloadResult& job = result.workloads.front();
    const Time compute = 30_ms * batches * chunks;
    const double of_iteration = (job.iterating.over(compute) - 1) / expected - 1;
    EXPECT_NEAR(of_iteration, 0, 0.02) << shape;
    ASSERT_EQ(job.ranks.size(), stages);
    double worst = 0;
    for (const RankTime& rank : job.ranks) {
      EXPECT_EQ(rank.compute, compute) << shape;
      worst = std::max(worst, std::abs(rank.bubble.over(compute) / expected - 1));
    }
    EXPECT_LT(worst, 0.02) << shape;
    fmt::print("{}: a bubble of {:.4f}; the iteration is off by {:.2f}%, and a rank by {:.2f}%\n",
               shape, expected, 100 * of_iteration, 100 * worst);
  }
}

TEST(Pipeline, SendsOverlapComputeSoOnlyTheFirstAndTheLastAreExposed) {
  const RunResult result =
      run_bare_job(2,
                   "parallel: {pipeline: 2}, steps: [{micro_batches: 2, activations: 6MB, forward: "
                   "[{compute: 1ms}], backward: [{compute: 2ms}]}]");
  // 6 MB take 490 us at 100G.
  EXPECT_NEAR(completion_us(result), 3 * 3000 + 2 * 490, 40);
}

TEST(Parallelism, ADataParallelCallRunsBesideTheTensorGroupsCalls) {
  const auto time_of = [](const std::string& data, const std::string& tensor) {
    return completion_us(simulated(
        fmt::format("topology: {{kind: rail-optimised, hosts: 2, rails: 2}}\nworkloads: [{{kind: "
                    "training, {}steps: [{{collective: all-reduce, size: 6MB, {}, overlap: true}}, "
                    "{{collective: all-reduce, size: 1MB, {}}}, {{compute: 1ms}}]}}]",
                    data.starts_with("group") ? "parallel: {tensor: 2}, " : "", data, tensor),
        {kIdealCalibration}));
  };
  EXPECT_NEAR(time_of("group: data", "group: tensor"), 1000, 20);
  EXPECT_NEAR(time_of("stride: 2", "group_size: 2"), 1000 + 490, 40);
}

TEST(Parallelism, ZeroSendsItsClosedFormAndHidesAllButItsFirstGatherAndLastReduction) {
  // Times three quarters of 1 MB, for 2 micro-batches of 3 layers.
  constexpr std::array kTransfers{2 * 3, 2 * 3, 3 + 2 * 3, 3 * 2 * 3};
  for (const int zero : {0, 1, 2, 3}) {
    const RunResult result = run_bare_job(
        4,
        fmt::format("parallel: {{zero: {}}}, steps: [{{micro_batches: 2, layers: 3, {}gradients: "
                    "1MB, forward: [{{compute: 1ms}}], backward: [{{compute: 2ms}}]}}, "
                    "{{compute: 5ms}}]",
                    zero, zero > 0 ? "weights: 1MB, " : ""));
    EXPECT_EQ(delivered_to(result, 1), 750_KB * kTransfers[zero]) << zero;
    // 750 KB take 61 us, and each of a ring's three steps a few more.
    EXPECT_NEAR(completion_us(result), 23'000 + 2 * 70, 20) << zero;
  }
}

TEST(Parallelism, AHotReceiverGetsItsShareAndSendsItBack) {
  for (const char* calibration : {kIdealCalibration, "seed=1"}) {
    const auto run = [&](const char* reverse) {
      return simulated(job_on_star(4, fmt::format("steps: [{{collective: all-to-all, size: 800KB, "
                                                  "shares: [5, 1, 2, 0], reverse: {}}}]",
                                                  reverse)),
                       {calibration});
    };
    const RunResult dispatch = run("false");
    EXPECT_NEAR(delivered_to(dispatch, 0).over(1_KB), 3 * 500, 1);
    EXPECT_EQ(delivered_to(dispatch, 3), 0_B);
    EXPECT_NEAR(delivered_to(run("true"), 3).over(1_KB), 800, 1);
  }
}

RC_GTEST_PROP(Pipeline, NoScheduleDeadlocks, ()) {
  const int stages = *rc::gen::inRange(1, 5);
  const int chunks = stages > 1 ? *rc::gen::inRange(1, 4) : 1;
  const int batches = chunks > 1 ? stages * *rc::gen::inRange(1, 3) : *rc::gen::inRange(1, 7);
  const int tensor = *rc::gen::inRange(1, 3);
  const int expert = *rc::gen::inRange(1, 3);
  const int layers = stages * chunks * *rc::gen::inRange(1, 3);
  const std::string yaml = job_on_star(
      stages * tensor * 2,
      fmt::format(
          "jitter: 300%, iterations: {}, parallel: {{tensor: {}, expert: {}, pipeline: {}, "
          "chunks: {}, zero: {}}}, model: {{layers: {}, hidden: 8, sequence: 8, vocabulary: "
          "16, experts: 2, global_batch: {}, tflops: 0.01}}",
          *rc::gen::inRange(1, 3), tensor, expert, stages, chunks, *rc::gen::inRange(0, 4), layers,
          2 * batches));
  const RunResult result = attempt(yaml, {kIdealCalibration});
  RC_LOG() << yaml;
  RC_ASSERT(result.failure == "");
  RC_ASSERT(result.workloads.front().completion.has_value());
}

}  // namespace
}  // namespace weir::test
