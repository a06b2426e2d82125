// The order of a stage's passes: 1F1B, and interleaved 1F1B where a stage holds several chunks of
// the model. Narayanan et al., SC 2021, as in pipeline_parallel/schedules.py of Megatron Core.
#pragma once

#include <cstdint>
#include <vector>

namespace weir {

struct PipelineShape {
  uint32_t stages = 1;
  uint32_t chunks = 1;         // of each stage; above 1, `micro_batches` is a multiple of `stages`
  uint32_t micro_batches = 1;  // of an iteration
};

// One micro-batch through one chunk.
struct PipelinePass {
  bool is_forward;
  uint32_t micro_batch;
  uint32_t chunk;
};

std::vector<PipelinePass> schedule_of_stage(const PipelineShape& shape, uint32_t stage);

}  // namespace weir
