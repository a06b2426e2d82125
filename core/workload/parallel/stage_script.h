// Deals an iteration out to the streams of one stage of its pipeline.
#pragma once

#include "weir/core/workload/parallel/iteration.h"

namespace weir {

// The call by which each rank of one stage sends to its peer in another.
using PlanSend = std::function<CallId(uint32_t from_stage, uint32_t to_stage, bool is_forward)>;

Script script_of_stage(const TrainingIteration& iteration, const RankLayout& layout, uint32_t stage,
                       const PlanSend& plan_send);

}  // namespace weir
