// An iteration of a training job, before it is dealt out to stages and streams.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "weir/core/workload/parallel/pipeline_schedule.h"
#include "weir/core/workload/parallel/rank_layout.h"
#include "weir/core/workload/script.h"

namespace weir {

// Each kind of group has a stream of its own, as each of PyTorch's process groups has. The
// pipeline's come after them.
inline constexpr StreamId kUngroupedStream = 1;
constexpr StreamId stream_of(RankGroup group) {
  return kUngroupedStream + 1 + static_cast<StreamId>(group);
}
inline constexpr StreamId kFirstPipelineStream = stream_of(RankGroup::expert_data) + 1;

// The layers are those of the whole model, whichever stage holds them.
enum class Occasion : uint8_t { first_layer, last_layer, first_micro_batch, last_micro_batch };
constexpr unsigned bit_of(Occasion occasion) { return 1U << static_cast<unsigned>(occasion); }

// Compute, or a collective.
struct TrainingStep {
  enum class Timing : uint8_t {
    blocks,
    overlaps,    // nothing after it waits for it
    prefetched,  // it blocks, but starts once the stage has reached the one before it on its stream
  };

  StreamId stream = kComputeStream;
  CallId call = kNoCall;
  Time compute{};
  Timing timing = Timing::blocks;
  unsigned occasions = 0;  // bits: it runs only when all of these hold
};
using TrainingSteps = std::vector<TrainingStep>;

// Adds `more`, to run only on that occasion if there is one.
void append(TrainingSteps& steps, const TrainingSteps& more, std::optional<Occasion> only = {});

// What one micro-batch does in one layer.
struct LayerSteps {
  TrainingSteps forward{};
  TrainingSteps backward{};
};

struct MicroBatches {
  PipelineShape shape;
  uint32_t layers_in_chunk = 1;
  LayerSteps layer{};
  Bytes activations{};  // that each rank sends on after a pass
};

struct TrainingIteration {
  TrainingSteps before{};
  std::optional<MicroBatches> micro_batches{};
  TrainingSteps after{};
};

// A collective in each group of one kind, for NCCL to run as it likes.
struct GroupCall {
  std::string_view collective;
  RankGroup group;
  Bytes size;
  TrainingStep::Timing timing = TrainingStep::Timing::blocks;
  std::vector<double> shares{};  // as CollectiveCall's
};
// Returns its step, or none if it has nothing to send or no peer to send it to.
using PlanCall = std::function<TrainingSteps(const GroupCall&)>;

}  // namespace weir
