#include "weir/core/workload/parallel/zero.h"

#include <utility>

namespace weir {

void add_data_parallelism(LayerSteps& layer, const Parameters& parameters, ZeroStage zero,
                          const PlanCall& plan) {
  LayerSteps out;
  if (zero != ZeroStage::none) {
    const TrainingSteps gather = plan(
        {"all-gather", parameters.replicas, parameters.weights, TrainingStep::Timing::prefetched});
    if (zero == ZeroStage::weights) {
      out = {gather, gather};
    } else {
      // What the last iteration's optimiser updated.
      append(out.forward, gather, Occasion::first_micro_batch);
    }
  }
  append(out.forward, layer.forward);
  append(out.backward, layer.backward);
  const TrainingSteps reduction =
      plan({zero == ZeroStage::none ? "all-reduce" : "reduce-scatter", parameters.replicas,
            parameters.gradients, TrainingStep::Timing::overlaps});
  // Only a rank that keeps whole gradients can add up its micro-batches before it sends them.
  if (zero < ZeroStage::gradients) {
    append(out.backward, reduction, Occasion::last_micro_batch);
  } else {
    append(out.backward, reduction);
  }
  layer = std::move(out);
}

}  // namespace weir
