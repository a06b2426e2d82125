#include "weir/core/workload/parallel/pipeline_schedule.h"

#include <algorithm>

#include "weir/core/assert.h"

namespace weir {
namespace {

// As many micro-batches as there are stages go through one chunk, and then through the next.
PipelinePass nth_pass(const PipelineShape& shape, uint32_t turn, bool is_forward) {
  const uint32_t round = turn / (shape.stages * shape.chunks);
  const uint32_t chunk = turn / shape.stages % shape.chunks;
  return {is_forward, round * shape.stages + turn % shape.stages,
          is_forward ? chunk : shape.chunks - 1 - chunk};
}

uint32_t warm_up_passes(const PipelineShape& shape, uint32_t stage) {
  const uint32_t later_stages = shape.stages - 1 - stage;
  return shape.chunks == 1 ? later_stages : 2 * later_stages + (shape.chunks - 1) * shape.stages;
}

}  // namespace

std::vector<PipelinePass> schedule_of_stage(const PipelineShape& shape, uint32_t stage) {
  WEIR_ASSERT(shape.chunks == 1 || shape.micro_batches % shape.stages == 0);
  const uint32_t each_way = shape.micro_batches * shape.chunks;
  const uint32_t ahead = std::min(each_way, warm_up_passes(shape, stage));
  std::vector<PipelinePass> passes;
  passes.reserve(size_t{2} * each_way);
  for (uint32_t turn = 0; turn < each_way + ahead; ++turn) {
    if (turn < each_way) passes.push_back(nth_pass(shape, turn, true));
    if (turn >= ahead) passes.push_back(nth_pass(shape, turn - ahead, false));
  }
  return passes;
}

}  // namespace weir
