// The scripts that `kind: training` makes of its keys.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/scripts.h"
#include "weir/core/error.h"
#include "weir/formats/scenario_file.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using SizesOfCalls = std::map<std::string, Bytes>;

// On 4 servers of 4 GPUs.
std::string training_job(const std::string& keys) {
  return "topology: {kind: rail-optimised, hosts: 4, rails: 4}\nworkloads:\n  - {kind: training, " +
         keys + "}\n";
}

std::string pipeline_job(const std::string& parallel, const std::string& keys) {
  return training_job(
      fmt::format("parallel: {{{}}}, steps: [{{forward: [{{compute: 1ms}}], backward: [{{compute: "
                  "2ms}}], {}}}]",
                  parallel, keys));
}

// As "F1 B1", or with chunks as "F1.1 F1.2".
std::string passes_of(const Training::Settings& job, size_t stage) {
  std::string passes;
  for (const Task& task : job.scripts.at(stage).tasks) {
    if (task.call != kNoCall) continue;
    const std::string& label = job.scripts[stage].labels.at(task.label);
    passes += fmt::format(" {}{}", label[0] == 'f' ? 'F' : 'B', label[label.find(' ') + 1]);
    if (label.find("chunk") != std::string::npos) passes += {'.', label.back()};
  }
  return passes.substr(1);
}

TEST(TrainingSchedule, OneForwardOneBackwardWarmsUpForEachLaterStage) {
  const auto job = training_of(pipeline_job("pipeline: 4", "micro_batches: 5, activations: 1MB"));
  EXPECT_EQ(passes_of(job, 0), "F1 F2 F3 F4 B1 F5 B2 B3 B4 B5");
  EXPECT_EQ(passes_of(job, 2), "F1 F2 B1 F3 B2 F4 B3 F5 B4 B5");
  EXPECT_EQ(passes_of(job, 3), "F1 B1 F2 B2 F3 B3 F4 B4 F5 B5");
}

TEST(TrainingSchedule, InterleavingTakesAsManyMicroBatchesAsStagesThroughEachChunk) {
  const auto job =
      training_of(pipeline_job("pipeline: 2, chunks: 2", "micro_batches: 4, activations: 1MB"));
  EXPECT_EQ(passes_of(job, 0),
            "F1.1 F2.1 F1.2 F2.2 F3.1 B1.2 F4.1 B2.2 F3.2 B1.1 F4.2 B2.1 B3.2 B4.2 B3.1 B4.1");
  EXPECT_EQ(passes_of(job, 1),
            "F1.1 F2.1 F1.2 B1.2 F2.2 B2.2 F3.1 B1.1 F4.1 B2.1 F3.2 B3.2 F4.2 B4.2 B3.1 B4.1");
}

TEST(TrainingSchedule, OccasionalStepsRunInTheirLayerOrMicroBatchAlone) {
  const auto job = training_of(training_job(R"(parallel: {pipeline: 2, chunks: 2}, steps: [
      {micro_batches: 4, layers: 8, activations: 1MB,
       forward: [{when: first-layer, steps: [{compute: 1us}]},
                 {when: last-layer, steps: [{compute: 10us}]}],
       backward: [{when: last-micro-batch, steps: [{compute: 1ms}]},
                  {when: first-micro-batch, steps: [{when: last-layer, steps: [{compute: 1s}]}]}]}])"));
  EXPECT_EQ(compute_of(job, 0), 4_us + 4_ms);
  EXPECT_EQ(compute_of(job, 1), 40_us + 4_ms + 1_s);
}

std::vector<RankId> first_group(const std::string& group, const std::string& order) {
  const auto job = training_of(training_job(fmt::format(
      "parallel: {{tensor: 2, expert: 2, pipeline: 2{}}}, steps: [{{collective: all-reduce, size: "
      "1MB, group: {}}}, {{micro_batches: 1, activations: 1MB, forward: [{{compute: 1ms}}], "
      "backward: [{{collective: all-to-all, size: 1MB, group: expert}}]}}]",
      order, group == "stage" ? "data" : group)));
  if (group == "stage") return job.scripts.front().ranks;
  const Training::Call& call = job.calls[job.scripts.front().tasks.front().call];
  return {call.ranks.begin(), call.ranks.begin() + call.collective.group_size};
}

TEST(TrainingPlacement, TensorIsNearestAndThePipelineFarthestUnlessOrderSaysOtherwise) {
  EXPECT_THAT(first_group("tensor", ""), ElementsAre(0, 1));
  EXPECT_THAT(first_group("expert", ""), ElementsAre(0, 2));
  EXPECT_THAT(first_group("data", ""), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(first_group("expert-data", ""), ElementsAre(0, 4));
  EXPECT_THAT(first_group("stage", ""), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  const std::string near = ", order: [tensor, pipeline, data]";
  EXPECT_THAT(first_group("data", near), ElementsAre(0, 4, 8, 12));
  EXPECT_THAT(first_group("expert", near), ElementsAre(0, 4));
  EXPECT_THAT(first_group("stage", near), ElementsAre(0, 1, 4, 5, 8, 9, 12, 13));
  EXPECT_THAT(first_group("data", ", order: [expert, tensor, pipeline, data]"),
              ElementsAre(0, 1, 8, 9));
}

TEST(TrainingPlacement, ATensorGroupThatSpillsOverServersIsWarnedOf) {
  const auto warnings = [](const std::string& sizes) {
    return scenario_of(pipeline_job(sizes, "micro_batches: 1")).warnings;
  };
  EXPECT_THAT(warnings("tensor: 4"), ElementsAre());
  EXPECT_THAT(warnings("tensor: 8"),
              ElementsAre(HasSubstr("spills over servers, from h0.0 to h1.0")));
  EXPECT_THAT(warnings("tensor: 3, data: 2"), ElementsAre(HasSubstr("from h0.3 to h1.0")));
  EXPECT_THAT(warnings("tensor: 2, order: [data, tensor]"), ElementsAre(HasSubstr("spills")));
}

TEST(TrainingZero, EachStageSendsWhatItsPaperCounts) {
  const auto sizes = [](int zero) {
    return sizes_of_calls(
        training_of(pipeline_job(fmt::format("zero: {}", zero),
                                 fmt::format("micro_batches: 5, layers: 3, gradients: 4MB{}",
                                             zero > 0 ? ", weights: 2MB" : ""))),
        0);
  };
  EXPECT_EQ(sizes(0), (SizesOfCalls{{"data all-reduce", 12_MB}}));
  EXPECT_EQ(sizes(1), (SizesOfCalls{{"data all-gather", 6_MB}, {"data reduce-scatter", 12_MB}}));
  EXPECT_EQ(sizes(2),
            (SizesOfCalls{{"data all-gather", 6_MB}, {"data reduce-scatter", 12_MB * 5}}));
  EXPECT_EQ(sizes(3),
            (SizesOfCalls{{"data all-gather", 6_MB * 2 * 5}, {"data reduce-scatter", 12_MB * 5}}));
}

// Each of its micro-batches is 2 sequences.
std::string model_job(const std::string& parallel, const std::string& more = "") {
  return training_job(fmt::format(
      "parallel: {{{}}}, model: {{layers: 4, hidden: 1024, sequence: 512, micro_batch: 2, "
      "global_batch: 32, tflops: 100{}}}",
      parallel, more));
}

constexpr Bytes kModelActivations = 2_B * 2 * 512 * 1024;
constexpr int64_t kHiddenSquared = int64_t{1024} * 1024;

TEST(TrainingModel, ItsComputeIsThatOfMegatronsFormula) {
  const double layers = 4 * 32 * 512.0 * kHiddenSquared * (1 + 512.0 / (6 * 1024));
  const double logits = 6 * 32 * 512.0 * 1024 * 8192;
  for (const auto& [recompute, factor] : {std::pair("false", 72), {"true", 96}}) {
    const auto job = training_of(model_job(
        "tensor: 2, pipeline: 2", fmt::format(", vocabulary: 8192, recompute: {}", recompute)));
    const double gpu_seconds = (compute_of(job, 0) + compute_of(job, 1)).over(1_s) * 8;
    EXPECT_NEAR(gpu_seconds * 100e12 / (factor * layers + logits), 1, 1e-6);
    EXPECT_NEAR((compute_of(job, 1) - compute_of(job, 0)).over(1_s) * 8 * 100e12 / logits, 1, 1e-6);
  }
}

TEST(TrainingModel, ADenseModelsTrafficIsThatOfMegatronsFormulas) {
  const int passes = 4 * 2;  // micro-batches times a stage's layers
  const Bytes gradients = 4_B * 12 * kHiddenSquared;
  EXPECT_EQ(sizes_of_calls(
                training_of(model_job("tensor: 2, pipeline: 2", ", sequence_parallel: false")), 0),
            (SizesOfCalls{{"tensor all-reduce", kModelActivations * 4 * passes},
                          {"pipeline send", kModelActivations * 2 * 4},
                          {"data all-reduce", gradients}}));
  EXPECT_EQ(sizes_of_calls(training_of(model_job("tensor: 2, pipeline: 2, zero: 1")), 1),
            (SizesOfCalls{{"tensor all-gather", kModelActivations * 6 * passes},
                          {"tensor reduce-scatter", kModelActivations * 4 * passes},
                          {"pipeline send", kModelActivations * 4},
                          {"data all-gather", gradients / 2},
                          {"data reduce-scatter", gradients}}));
}

TEST(TrainingModel, ExpertsExchangeTheirTokensAndReduceAmongTheirOwnReplicas) {
  const auto job =
      training_of(model_job("expert: 2",
                            ", experts: 4, top_k: 3, ffn: 2048, gated: true, heads_per_kv_head: 4, "
                            "expert_load: [5, 1, 1, 1]"));
  EXPECT_EQ(sizes_of_calls(job, 0).at("expert all-to-all"), kModelActivations * 3 * 4 * 4);
  std::map<uint32_t, Bytes> gradients_by_group_size;
  std::vector<std::vector<double>> shares;
  for (const Training::Call& call : job.calls) {
    if (call.parallelism == Parallelism::expert) {
      shares.push_back(call.collective.shares);
    } else {
      gradients_by_group_size[call.collective.group_size] = call.collective.size;
    }
  }
  EXPECT_EQ(gradients_by_group_size,
            (std::map<uint32_t, Bytes>{{16, 10_B * kHiddenSquared}, {8, 48_B * kHiddenSquared}}));
  EXPECT_THAT(shares, ElementsAre(ElementsAre(0.75, 0.25, 0.75, 0.25),
                                  ElementsAre(0.75, 0.75, 0.25, 0.25)));
}

TEST(TrainingSteps, SharesAreWeightsOfReceiversOrAWholeMatrix) {
  const auto shares = [](const std::string& keys) {
    return training_of(training_job("steps: [{collective: all-to-all, size: 1MB, group_size: 2, " +
                                    keys + "}]"))
        .calls.front()
        .collective.shares;
  };
  EXPECT_THAT(shares("shares: [3, 1]"), ElementsAre(0.75, 0.25, 0.75, 0.25));
  EXPECT_THAT(shares("shares: [[0, 6], [2, 0]]"), ElementsAre(0, 1.5, 0.5, 0));
  EXPECT_THAT(shares("shares: [[0, 6], [2, 0]], reverse: true"), ElementsAre(0, 0.5, 1.5, 0));
}

TEST(TrainingSteps, ThoseWithNoGroupShareAStreamAndHaveTheirPurposeGuessed) {
  const auto job = training_of(training_job(
      "steps: [{collective: all-gather, size: 1B, group_size: 4}, {collective: all-reduce, size: "
      "2B, stride: 4}, {collective: all-to-all, size: 3B}, {collective: broadcast, size: 4B}]"));
  EXPECT_EQ(sizes_of_calls(job, 0), (SizesOfCalls{{"tensor all-gather", 1_B},
                                                  {"data all-reduce", 2_B},
                                                  {"expert all-to-all", 3_B},
                                                  {"other broadcast", 4_B}}));
  for (const Task& task : job.scripts.front().tasks) {
    EXPECT_EQ(task.stream, 1);
    EXPECT_EQ(job.calls[task.call].communicator, 0);
  }
}

TEST(TrainingKeys, WhatCannotRunOrHasNoEffectIsRefusedWithARemedy) {
  const auto step = [](const std::string& keys, const std::string& parallel = "") {
    return training_job(parallel + "steps: [{" + keys + "}]");
  };
  const std::string batches = "micro_batches: 4, activations: 1MB";
  const std::string exchange = "collective: all-to-all, size: 1MB, group_size: 2, ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {pipeline_job("pipeline: 3", batches), "16 ranks are no multiple of tensor x pipeline"},
      {pipeline_job("pipeline: 2, data: 9", batches), "comes to 18 ranks, and the job has 16"},
      {pipeline_job("pipeline: 2, expert: 3", batches), "use a divisor of 8"},
      {pipeline_job("pipeline: 2, expert: 2", batches), "no step's group is expert"},
      {pipeline_job("pipeline: 8, chunks: 2", batches), "a multiple of 8 micro-batches"},
      {pipeline_job("pipeline: 2, chunks: 2", batches + ", layers: 6"), "use a multiple of 4"},
      {pipeline_job("pipeline: 2", "micro_batches: 4"), "'activations' is missing"},
      {pipeline_job("pipeline: 2, zero: 1", batches), "'weights' is missing"},
      {pipeline_job("pipeline: 2", batches + ", weights: 1MB"), "no effect without ZeRO"},
      {pipeline_job("pipeline: 16, zero: 1", batches), "no effect with one replica"},
      {pipeline_job("chunks: 2", batches), "chunks: this has no effect with one stage"},
      {pipeline_job("tensor: 2", batches), "activations: this has no effect with one stage"},
      {pipeline_job("pipeline: 2, order: [data, data]", batches), "listed twice"},
      {pipeline_job("pipeline: 2, order: [tensor, data]", batches), "this lacks pipeline"},
      {pipeline_job("order: [data, tensor]", "micro_batches: 1"), "one kind of parallelism"},
      {pipeline_job("", "micro_batches: 1000000, layers: 1000"), "use fewer micro-batches"},
      {step("compute: 1ms", "parallel: {pipeline: 2}, "), "needs a step with `micro_batches`"},
      {step("compute: 1ms", "parallel: {tensor: 2}, "), "no step has a `group`"},
      {step("compute: 1ms", "parallel: {zero: 2}, "), "no effect without a `model`"},
      {step("collective: reduce, size: 1MB, group: tensor"), "each such group has one rank"},
      {step("collective: reduce, size: 1MB, group: data, stride: 2"), "beside `group`"},
      {step("when: last-layer, steps: [{compute: 1ms}]"), "move it to `forward` or `backward`"},
      {step("repeat: 2, steps: [{micro_batches: 2}]"), "cannot be inside another step"},
      {step("micro_batches: 2, forward: [{collective: reduce, size: 1MB}]"), "needs its group"},
      {step("collective: reduce, size: 1MB, shares: [1, 2]"), "but in an all-to-all"},
      {step(exchange + "shares: [1, 2, 3]"), "each of the 2 ranks of a group"},
      {step(exchange + "shares: [[1, 2]]"), "this has 1 rows"},
      {step(exchange + "shares: [0, 0]"), "every weight is 0"},
      {step(exchange + "reverse: true"), "without `shares`"},
      {model_job("data: 3"), "use a multiple of 6"},
      {model_job("expert: 2"), "'experts' is missing"},
      {model_job("expert: 4", ", experts: 6"), "use a multiple of 4"},
      {model_job("", ", top_k: 1"), "without `experts`"},
      {model_job("", ", experts: 2, expert_load: [1, 2]"), "without expert parallelism"},
      {model_job("", ", sequence_parallel: true"), "without tensor parallelism"},
      {model_job("tensor: 2", ", experts: 2, sequence_parallel: false"), "turn it on"},
  };
  for (const auto& refusal : cases) {
    EXPECT_THAT([&] { scenario_of(refusal.first); },
                ::testing::ThrowsMessage<InputError>(::testing::AllOf(
                    ::testing::StartsWith("s.yaml:3: "), HasSubstr(refusal.second))))
        << refusal.first;
  }
}

TEST(TrainingKeys, ASweepCanTakeAnySizeDownToOneAndItsResolvedFileReadsTheSame) {
  const std::string yaml =
      formats::parse_scenario(
          model_job("tensor: 2, pipeline: 2, chunks: 2, zero: 1, expert: 2", ", experts: 2"),
          "s.yaml", {})
          .resolved;
  for (const char* size : {"tensor", "pipeline", "expert"}) {
    const Overrides one{fmt::format("workloads.0.parallel.{}=1", size)};
    EXPECT_EQ(sizes_of_calls(training_of(formats::parse_scenario(yaml, "s.yaml", one).resolved), 0),
              sizes_of_calls(training_of(yaml, one), 0));
  }
}

TEST(RailPods, CountsThatDoNotDivideOrNeedAThirdTierAreRefused) {
  const auto refused = [](const Overrides& keys, const char* message) {
    EXPECT_THAT([&] { scenario_of(training_job("steps: [{compute: 1ms}]"), keys); },
                ::testing::ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refused({"topology.pods=3"}, "a multiple of `pods`");
  refused({"topology.cores=4"}, "no effect with one pod");
  refused({"topology.pods=2", "topology.cores=3"}, "use a multiple of 2");
}

}  // namespace
}  // namespace weir::test
