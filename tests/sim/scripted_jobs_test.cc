// Jobs whose ranks follow scripts: what they cost, what they send, and where their time goes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "sim/simulated.h"
#include "support/written_jobs.h"
#include "weir/core/error.h"
#include "weir/core/workload/timeline_recorder.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

Scenario cluster(int hosts, int gpus, const Overrides& overrides = {},
                 const std::string& workload = "kind: all-reduce, size: 1KB") {
  const std::string kind = gpus == 1 ? "star" : fmt::format("rail-optimised, rails: {}", gpus);
  return scenario_of(
      fmt::format("topology: {{kind: {}, hosts: {}}}\nworkloads: [{{{}}}]", kind, hosts, workload),
      overrides);
}

WorkloadResult result_of_job(const Scenario& scenario) {
  RunResult result = sim::simulate_natively(scenario).result;
  EXPECT_EQ(result.failure, "");
  return std::move(result.workloads.back());
}

double exposed_to(const RankTime& time, Parallelism parallelism) {
  return to_us(time.exposed[static_cast<size_t>(parallelism)]);
}

void expect_accounts_add_up(const WorkloadResult& result) {
  EXPECT_FALSE(result.ranks.empty());
  for (const RankTime& rank : result.ranks) {
    EXPECT_EQ(std::accumulate(rank.exposed.begin(), rank.exposed.end(), rank.compute + rank.bubble),
              result.iterating);
  }
}

size_t steps_of(const std::string& workload) {
  return cluster(4, 4, {}, workload).workloads[0].pattern->build().steps().size();
}

TEST(LazyExpansion, AGraphGrowsNeitherWithACallsSizeNorWithItsRepeats) {
  for (const char* call : {"all-reduce, algorithm: ring", "all-reduce, algorithm: tree",
                           "all-reduce, algorithm: nvls", "broadcast", "all-to-all"}) {
    EXPECT_EQ(steps_of(fmt::format("kind: {}, size: 10GB", call)),
              steps_of(fmt::format("kind: {}, size: 1000GB", call)))
        << call;
  }
  const std::string call = "{collective: all-reduce, size: 1GB}";
  EXPECT_EQ(
      steps_of(fmt::format("kind: training, steps: [{}]", call)),
      steps_of(fmt::format("kind: training, steps: [{0}, {{repeat: 9999, steps: [{0}]}}]", call)));
}

TEST(LazyExpansion, BillionsOfMessagesStartAtOnce) {
  const WorkloadResult result =
      result_of_job(cluster(16, 8, {"stop=200us", "workloads.0.iterations=1"},
                            "kind: all-reduce, algorithm: ring, protocol: ll, size: 1000GB"));
  EXPECT_GT(result.summary.delivered, 1_MB);
  EXPECT_EQ(result.summary.completed, 0);
}

TEST(LazyExpansion, TooManyDistinctCallsAreRefused) {
  std::string steps;
  for (int i = 0; i < 400; ++i)
    steps += fmt::format("{{collective: all-to-all, size: {}MB}},", i + 1);
  EXPECT_THAT([&] { cluster(32, 8, {}, fmt::format("kind: training, steps: [{}]", steps)); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("use fewer different sizes")));
}

TEST(LazyExpansion, RepeatedCallsTakeTheQueuePairsInTurnAndEveryFlowCompletes) {
  const WorkloadResult result = result_of_job(cluster(3, 1, {}, R"(kind: training, iterations: 2,
      queue_pairs: 3, channels: 1, steps: [{repeat: 4, steps: [{collective: broadcast, size: 1KB},
      {collective: all-reduce, algorithm: ring, protocol: ll, size: 250007B}]}])"));
  EXPECT_EQ(result.summary.completed, 2 * 3 * 3);
  EXPECT_EQ(result.summary.payload, result.summary.delivered);
}

TEST(UnevenAllToAll, EachPairCarriesItsShareAndAShareOfZeroNothing) {
  for (const Overrides& overrides : {Overrides(), Overrides{kIdealCalibration}}) {
    // NCCL takes the ranks in another order, host by host.
    Training::Call call = call_among({0, 2, 1}, "all-to-all", 4_MB);
    call.collective.shares = {0.25, 0.75, 0, 0.5, 0, 1.25, 0, 0.25, 0};
    const WorkloadResult result = result_of_job(
        with_job(cluster(2, 2, overrides), {{call}, {{{0, 1, 2}, {calling(0)}}}, {}}));
    std::map<std::pair<RankId, RankId>, Bytes> sent;
    for (const FlowResult& flow : result.flows)
      sent[{flow.source, flow.destination}] += flow.record.delivered;
    EXPECT_EQ(sent,
              (decltype(sent){{{0, 2}, 3_MB}, {{2, 0}, 2_MB}, {{2, 1}, 5_MB}, {{1, 2}, 1_MB}}));
  }
}

TEST(Scripts, ASendEndsForItsSenderBeforeItsReceiverHasTheData) {
  const Timeline timeline =
      result_of_job(with_job(cluster(2, 1), {{call_among({0, 1}, "send", 20_MB)},
                                             {{{0}, {calling(0, 3)}}, {{1}, {calling(0, 7)}}},
                                             {}}))
          .timeline;
  ASSERT_EQ(timeline.spans.size(), 2);
  EXPECT_THAT(timeline.names, ::testing::ElementsAre("send", "receive"));
  EXPECT_EQ(timeline.spans[1].stream, 7);
  EXPECT_EQ(timeline.spans[1].size, 20_MB);
  EXPECT_LT(timeline.spans[0].end, timeline.spans[1].end);
  EXPECT_GT(timeline.spans[0].end, timeline.spans[1].end.scaled(0.75));
}

TEST(Scripts, AJobThatWouldDeadlockFailsBeforeAnythingRuns) {
  Scenario scenario =
      with_job(cluster(2, 1),
               {{call_among({0, 1}, "send", 1_KB), call_among({1, 0}, "send", 1_KB)},
                {{{0}, {computing(1_s), calling(0), calling(1)}}, {{1}, {calling(1), calling(0)}}},
                {}});
  scenario.workloads[0].start = 5_s;
  const RunResult result = sim::simulate_natively(scenario).result;
  EXPECT_THAT(result.failure, HasSubstr("for ever: h0 waits in its send of 1 KB for h1"));
  EXPECT_EQ(result.duration, Time());
}

TEST(Scripts, AJobWithNoTasksTakesNoTime) {
  EXPECT_EQ(result_of_job(with_job(cluster(2, 1), {{}, {{{0, 1}}}, {}}, 3)).completion, Time());
}

TEST(RankTimes, AWaitIsSharedOutOverTheCallsThatLedToItsEnd) {
  const std::vector calls{call_among({0, 1}, "send", 2500_KB, 0, Parallelism::pipeline),
                          call_among({1, 2}, "all-gather", 10_MB, 1, Parallelism::tensor),
                          call_among({1, 2}, "all-reduce", 10_MB, 2, Parallelism::data)};
  const std::vector<Script> scripts{{{0}, {computing(1_ms), calling(0, 1, {0})}},
                                    {{1},
                                     {calling(0, 1), calling(1, 2, {0}), computing(1_ms, {1}),
                                      calling(2, 3, {2}), computing(300_us)}},
                                    {{2}, {calling(1), calling(2)}}};
  const WorkloadResult result = result_of_job(
      with_job(cluster(3, 1, {kIdealCalibration, "topology.rate=100G"}), {calls, scripts, {}}, 2));
  expect_accounts_add_up(result);
  // 100 Gb/s carries 1 MB in 82 us.
  const RankTime& middle = result.ranks.at(1);
  EXPECT_EQ(middle.compute, 2600_us);
  EXPECT_NEAR(to_us(middle.bubble), 2 * 1000, 20);
  EXPECT_NEAR(exposed_to(middle, Parallelism::pipeline), 2 * 205, 20);
  EXPECT_NEAR(exposed_to(middle, Parallelism::tensor), 2 * 410, 30);
  EXPECT_NEAR(exposed_to(middle, Parallelism::data), 2 * (820 - 300), 40);
  EXPECT_NEAR(to_us(result.ranks.at(0).bubble), 2 * (410 + 1000 + 820), 80);
}

TEST(RankTimes, WithoutAPipelineThereIsNoBubbleAndAWaitOffTheComputeStreamIsNoCompute) {
  Training::Settings job{
      {call_among({0, 1, 2, 3}, "all-reduce", 1_MB, 0, Parallelism::data)},
      {{{0, 1, 2, 3},
        {{.stream = 5, .compute = 70_us}, computing(100_us, {0}), calling(0), computing(100_us)}}},
      {},
      {{2, 2.0}},
      0.1};
  const WorkloadResult result = result_of_job(with_job(cluster(2, 2), std::move(job), 3));
  expect_accounts_add_up(result);
  for (const RankTime& rank : result.ranks) {
    EXPECT_EQ(rank.bubble, Time());
    EXPECT_EQ(exposed_to(rank, Parallelism::other), 3 * 70);
    EXPECT_NEAR(to_us(rank.compute), rank.rank == 2 ? 1260 : 630, rank.rank == 2 ? 60 : 30);
  }
  EXPECT_EQ(result.compute, result.ranks.at(2).compute);
}

TEST(RankTimes, TheTimelineIsBoundedAndHasEachScriptAndTheStraggler) {
  std::vector<RankId> many(15);
  std::iota(many.begin(), many.end(), 0U);
  const std::vector tasks(40'000, computing(1_ns));
  const Timeline timeline =
      result_of_job(
          with_job(cluster(2, 8), {{}, {{many, tasks}, {{15}, tasks}}, {}, {{9, 1.5}}}, 2))
          .timeline;
  EXPECT_TRUE(timeline.is_cut_short);
  EXPECT_LE(timeline.spans.size(), TimelineRecorder::kMostSpans);
  std::map<RankId, size_t> spans;
  for (const Timeline::Span& span : timeline.spans) ++spans[span.rank];
  for (const RankId rank : {0U, 9U, 15U}) EXPECT_GE(spans[rank], tasks.size()) << rank;
}

}  // namespace
}  // namespace weir::test
