// The traffic of data parallelism, by the stage of ZeRO: Rajbhandari et al., SC 2020.
#pragma once

#include "weir/core/workload/parallel/iteration.h"

namespace weir {

// What the ranks of a data-parallel group divide among themselves. Each includes those before it.
enum class ZeroStage : uint8_t { none, optimiser, gradients, weights };

// Those of one rank, before ZeRO divides them.
struct Parameters {
  RankGroup replicas;
  Bytes weights;
  Bytes gradients;
};

// Gathers the weights before the layer's steps, and reduces the gradients after them.
void add_data_parallelism(LayerSteps& layer, const Parameters& parameters, ZeroStage zero,
                          const PlanCall& plan);

}  // namespace weir
