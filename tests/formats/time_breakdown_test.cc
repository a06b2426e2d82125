// From a made-up result to its figures, its text and its trace.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/scenarios.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"
#include "weir/formats/results/ranks_csv.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/results/trace_json.h"

namespace weir::test {
namespace {

// Two iterations of 1000 us, on two ranks.
class TimeBreakdown : public ::testing::Test {
 protected:
  TimeBreakdown() {
    result.classes.resize(1);
    job.completion = job.iterating = 2000_us;
    job.iterations_done = 2;
    job.ranks = {{0, 800_us, {200_us, 400_us}, 600_us}, {1, 1200_us, {200_us, 400_us}, 200_us}};
    job.uncongested_iteration = 950_us;
  }

  formats::Metrics metrics() const { return {formats::result_json(scenario, result, "sim"), ""}; }
  std::optional<double> part(const std::string& name) const {
    return metrics().value("workloads.job.per_iteration." + name);
  }
  void add_port(PortId port, double utilisation, Time delay, double pause_share = 0) {
    result.ports.push_back(
        {port,
         utilisation,
         {.pause_share = pause_share, .queue_delay_p99 = delay, .departures = 1}});
  }

  const Scenario scenario = scenario_of(
      "topology: {kind: star, hosts: 2}\n"
      "workloads: [{name: job, kind: training, steps: [{collective: all-reduce, size: 1KB}]}]");
  RunResult result;
  WorkloadResult& job = result.workloads.emplace_back();
};

TEST_F(TimeBreakdown, ThePartsAreMeansOverRanksAndIterations) {
  EXPECT_EQ(part("compute_us"), 500);
  EXPECT_EQ(part("exposed_us.tensor"), 100);
  EXPECT_EQ(part("exposed_us.data"), 200);
  EXPECT_EQ(part("exposed_us.expert"), 0);
  EXPECT_EQ(part("bubble_us"), 200);
  EXPECT_THAT(
      formats::ranks_csv(scenario, result),
      ::testing::EndsWith("\njob,h1,0,600.000,100.000,200.000,0.000,0.000,0.000,100.000\n"));
  EXPECT_THAT(experiments::describe_iteration(metrics(), "job"),
              ::testing::EndsWith(": 50.0% compute, 30.0% exposed communication and 20.0% bubble. "
                                  "Without congestion it would be 5.0% shorter."));
}

TEST_F(TimeBreakdown, CongestionIsNeverNegativeAndUnknownIsNotZero) {
  EXPECT_EQ(part("congestion_us"), 50);
  job.uncongested_iteration = 1001_us;
  EXPECT_EQ(part("congestion_us"), 0);
  job.uncongested_iteration.reset();
  EXPECT_EQ(part("congestion_us"), std::nullopt);
  job.iterations_done = 0;
  EXPECT_EQ(part("compute_us"), std::nullopt);
  EXPECT_EQ(experiments::where_the_time_went(metrics()), "");
}

TEST_F(TimeBreakdown, OnlyARankThatOthersWaitForIsSlow) {
  const formats::Metrics uneven = metrics();
  ASSERT_EQ(uneven.slowest_ranks().size(), 1U);
  EXPECT_EQ(uneven.slowest_ranks()[0].name, "h1");
  EXPECT_EQ(uneven.slowest_ranks()[0].over_mean, 1.2);
  job.ranks[0].compute = 1195_us;
  EXPECT_TRUE(metrics().slowest_ranks().empty());
}

TEST_F(TimeBreakdown, ALinkIsSlowByItsQueueAndPausesAndNotByItsLoadAlone) {
  add_port(0, 1, 1_us);
  EXPECT_TRUE(metrics().slowest_links().empty());
  add_port(1, 0.01, 300_us);
  add_port(2, 0.1, 0_us, 0.5);
  add_port(3, 0.9, 50_us);
  const formats::Metrics found = metrics();
  std::vector<std::string> names;
  for (const formats::Metrics::SlowLink& link : found.slowest_links()) names.push_back(link.name);
  const Topology& topology = scenario.topology;
  EXPECT_THAT(names, ::testing::ElementsAre(topology.port_name(3), topology.port_name(1),
                                            topology.port_name(2)));
}

TEST_F(TimeBreakdown, InATraceALabelStaysTextAndTasksThatTouchDoNotOverlap) {
  job.timeline.names = {"\"}],\n\\<b>\xff"};
  const Time length(1'234'567);
  for (int64_t task = 0; task < 1000; ++task)
    job.timeline.spans.push_back(
        {0, kComputeStream, 0, 3_s + length * task, 3_s + length * (task + 1)});
  const nlohmann::json trace = nlohmann::json::parse(formats::trace_json(scenario, result));
  int64_t end_ns = 3'000'000'000;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    EXPECT_EQ(event["name"], "\"}],\n\\<b>\uFFFD");
    // As Perfetto reads them.
    const auto ns = [&](const char* key) {
      return static_cast<int64_t>(event[key].get<double>() * 1000);
    };
    EXPECT_EQ(std::exchange(end_ns, ns("ts") + ns("dur")), ns("ts"));
  }
  EXPECT_EQ(end_ns, 3'001'234'625);
}

TEST(ShareSkipped, NearlyAllDoesNotReadAsAll) {
  EXPECT_EQ(experiments::what_was_skipped({0.99996}), "skipped 99.9% of the bytes");
  EXPECT_EQ(experiments::what_was_skipped({1, 0.29}), "skipped 29% to 100% of the bytes");
}

}  // namespace
}  // namespace weir::test
