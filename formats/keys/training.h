// The keys of `kind: training`.
#pragma once

#include "weir/core/workload/parallel/iteration.h"
#include "weir/formats/keys/collective.h"

namespace weir::formats::keys {

inline constexpr uint32_t kMostPhases = 1'000'000;
inline constexpr Values<double> kSlowdown{1, 100};
inline constexpr Values<uint32_t> kParallelSize{1, kMostHosts};
inline constexpr Values<uint32_t> kLayers{1, 100'000};
inline constexpr Values<uint32_t> kModelWidth{1, 10'000'000};
inline constexpr Values<double> kElementBytes{0.125, 8};
inline const Values<Axis> kAxis{"tensor", "expert", "data", "pipeline"};
inline const Values<RankGroup> kRankGroup{"tensor", "data", "expert", "expert-data"};

// clang-format off
inline Type training_steps();

struct RepeatStep : Section {
  RepeatStep() : Section("repeat", "Repeats a list of steps, up to a million steps in all") {}

  Key<uint32_t> repeat{this, "repeat", {1, kMostPhases}, required("12"),
      "How many times the steps run"};
  Row steps{this, "steps", training_steps(), required("[{compute: 1ms}]"), "The steps to repeat"};
};

struct OccasionalStep : Section {
  OccasionalStep()
      : Section("when",
                "Steps of `forward` or `backward` that run only in one layer or one micro-batch") {}

  Key<Occasion> when{this, "when",
      {"first-layer", "last-layer", "first-micro-batch", "last-micro-batch"}, required("first-layer"),
      "When the steps run. The first and last layers are those of the whole model"};
  Row steps{this, "steps", training_steps(), required("[{compute: 1ms}]"),
      "The steps that run only at `when`"};
};

struct MicroBatchesStep : Section {
  MicroBatchesStep()
      : Section("micro_batches",
                "The step of `training` that takes [micro-batches](training.md#steps-of-your-own) "
                "forward and back through the model") {}

  Key<uint32_t> micro_batches{this, "micro_batches", {1, kMostPhases}, required("8"),
      "The micro-batches that each data-parallel replica runs in one iteration"};
  Key<uint32_t> layers{this, "layers", kLayers, derived("One for each chunk of each stage"),
      "The number of layers in the whole model"};
  Row forward{this, "forward", training_steps(), required("[{compute: 1ms}]"),
      "The forward steps of one micro-batch in one layer"};
  Row backward{this, "backward", training_steps(), required("[{compute: 2ms}]"),
      "The backward steps of one micro-batch in one layer"};
  Key<Bytes> activations{this, "activations", kSize, no_default("16MB"),
      "The size of the activations that each GPU sends to the next stage after a pass. Their "
      "gradients are the same size"};
  Key<Bytes> weights{this, "weights", kSize, no_default("100MB"),
      "The size of one layer's weights on one GPU, before [ZeRO](training.md#zero) divides them. "
      "ZeRO gathers them"};
  Key<Bytes> gradients{this, "gradients", kSize, no_default("200MB"),
      "The size of one layer's gradients on one GPU, before ZeRO divides them. The data-parallel "
      "group reduces them during the backward pass"};
};

struct CollectiveStep : Section {
  CollectiveStep()
      : Section(
            "communicate",
            "A collective in `training`. On each rank it starts after the steps before it") {}

  const Row& compute = mention(of<ComputeStep>().compute);
  Row collective{this, "collective", one_of(of<OneCollective>().kind_names), required("all-reduce"),
      "The [collective](workloads.md#collectives) to run"};
  const Row& algorithm = share(of<OneCollective>().algorithm);
  const Row& protocol = share(of<OneCollective>().protocol);
  Key<Bytes> size{this, "size", kSize, required("4MB"),
      "The size of the data, as [the collective](workloads.md#collectives) counts it"};
  Key<RankGroup> group{this, "group", kRankGroup, derived("All the job's ranks"),
      "Runs the collective in each [group](training.md#groups-and-placement) of this kind, in "
      "place of `group_size` and `stride`"};
  const Row& group_size = share(of<OneCollective>().group_size);
  const Row& stride = share(of<OneCollective>().stride);
  const Row& local_size = share(of<OneCollective>().local_size);
  const Row& shares = share(of<OneCollective>().shares);
  const Row& reverse = share(of<OneCollective>().reverse);
  Key<bool> overlap{this, "overlap", {}, by_default(false),
      "Whether later compute starts without waiting for this collective"};
  const Row& repeat = mention(of<RepeatStep>().repeat);
  const Row& when = mention(of<OccasionalStep>().when);
  const Row& micro_batches = mention(of<MicroBatchesStep>().micro_batches);
};

inline Type training_steps() {
  return list_of(either({mapping<ComputeStep>(), mapping<CollectiveStep>(), mapping<RepeatStep>(),
                         mapping<MicroBatchesStep>(), mapping<OccasionalStep>()}), 1);
}

struct Parallel : Section {
  Parallel() : Section("parallel", "How a training job is [divided](training.md#groups-and-placement)") {}

  Key<uint32_t> tensor{this, "tensor", kParallelSize, implied(1), "The GPUs that share each layer"};
  Key<uint32_t> data{this, "data", kParallelSize, derived("As many as the ranks allow"),
      "Replicas of the model. The job takes the first `tensor` x `data` x `pipeline` ranks"};
  Key<uint32_t> expert{this, "expert", kParallelSize, implied(1),
      "The replicas that divide the experts among them; a divisor of `data`"};
  Key<uint32_t> pipeline{this, "pipeline", kParallelSize, implied(1),
      "The number of pipeline stages"};
  Key<uint32_t> chunks{this, "chunks", {1, 1024}, implied(1),
      "The chunks of the model in each pipeline stage. With 1 the "
      "[schedule](training.md#the-pipeline) is 1F1B, and with more it is interleaved"};
  Key<uint32_t> zero{this, "zero", {0, 3}, implied(0),
      "The stage of [ZeRO](training.md#zero)"};
  Row order{this, "order", list_of(kAxis.type(), 2, kAxisCount),
      implied("[tensor, expert, data, pipeline]"),
      "The order in which the kinds of parallelism take ranks. Groups of the first kind have "
      "neighbouring ranks, and those of the last have ranks farthest apart"};
};

struct Model : Section {
  Model() : Section("model", "A transformer, whose [steps Weir derives](training.md#the-model)") {}

  Key<uint32_t> layers{this, "layers", kLayers, required("32"),
      "The number of layers. Each is attention and an MLP"};
  Key<uint32_t> hidden{this, "hidden", kModelWidth, required("4096"), "The hidden size"};
  Key<uint32_t> ffn{this, "ffn", kModelWidth, derived("4 times `hidden`"),
      "The width of the MLP, or of one expert"};
  Key<bool> gated{this, "gated", {}, by_default(false),
      "Whether the MLP has a third matrix, as with SwiGLU"};
  Key<uint32_t> heads_per_kv_head{this, "heads_per_kv_head", {1, 1024}, by_default(1),
      "Query heads for each head of keys and values"};
  Key<uint32_t> vocabulary{this, "vocabulary", kModelWidth, no_default(),
      "The size of the vocabulary. Giving it adds the embedding to the first stage, and the "
      "output layer to the last"};
  Key<uint32_t> experts{this, "experts", {2, kMostHosts}, no_default("8"),
      "The number of experts that replace the MLP in each layer"};
  Key<uint32_t> top_k{this, "top_k", {1, kMostHosts}, by_default(2), "Experts for each token"};
  Row expert_load{this, "expert_load", list_of(kProportion.type(), 2), derived("Equal"),
      "A weight for each expert, which gets tokens in proportion to it"};
  Key<uint32_t> sequence{this, "sequence", kModelWidth, required("4096"), "Tokens in a sequence"};
  Key<uint32_t> micro_batch{this, "micro_batch", kModelWidth, by_default(1),
      "Sequences in a micro-batch"};
  Key<uint32_t> global_batch{this, "global_batch", kModelWidth, required("512"),
      "Sequences in an iteration, over all the replicas"};
  Key<double> tflops{this, "tflops", {0.001, 1e6}, required("400"),
      "The TFLOP/s that a GPU achieves while it computes, which is well below its peak"};
  Key<double> bytes_per_element{this, "bytes_per_element", kElementBytes, by_default(2),
      "The bytes in each weight and each activation"};
  Key<double> bytes_per_gradient{this, "bytes_per_gradient", kElementBytes, by_default(4),
      "The bytes in each weight's gradient, as the replicas reduce it"};
  Key<bool> sequence_parallel{this, "sequence_parallel", {}, by_default(true),
      "Whether a tensor-parallel group also divides the sequence between its matrices"};
  Key<bool> recompute{this, "recompute", {}, by_default(false),
      "Whether each layer runs forward again before its backward pass"};
};

struct TrainingJob : Section {
  TrainingJob() : Section("training", "An iteration of [a training job](training.md)") {}

  const Row& hosts = share(of<OneCollective>().hosts);
  const Row& ranks = share(of<OneCollective>().ranks);
  const Row& ranks_per_host = share(of<OneCollective>().ranks_per_host);
  const Row& placement = share(of<OneCollective>().placement);
  Row parallel{this, "parallel", mapping<Parallel>(), derived("Each rank is a replica"),
      "The sizes of the job's tensor, data, expert and pipeline groups"};
  Row model{this, "model", mapping<Model>(), no_default(),
      "A transformer from which Weir derives the steps, in place of steps of your own"};
  Row steps{this, "steps", training_steps(),
      no_default("[{compute: 5ms}, {collective: all-reduce, size: 64MB}]"),
      "The steps of one iteration. With a `model`, the steps after its last backward pass"};
  Row stragglers{this, "stragglers", map_of("a mapping like `{h3: 1.2}`", kSlowdown.type()),
      no_default(),
      "Slow ranks, each with the factor by which its compute takes longer, up to 100"};
  Key<double> jitter{this, "jitter", {0, 10}, by_default(0),
      "Each compute step takes up to this share longer"};
  const Row& channels = share(of<OneCollective>().channels);
  const Row& queue_pairs = share(of<OneCollective>().queue_pairs);
  const Row& window = share(of<OneCollective>().window);
  const Row& ib_timeout = share(of<OneCollective>().ib_timeout);
  const Row& switch_memory = share(of<OneCollective>().switch_memory);
};
// clang-format on

}  // namespace weir::formats::keys
