#include "weir/core/workload/parallel/iteration.h"

namespace weir {

void append(TrainingSteps& steps, const TrainingSteps& more, std::optional<Occasion> only) {
  for (const TrainingStep& step : more) {
    steps.push_back(step);
    if (only) steps.back().occasions |= bit_of(*only);
  }
}

}  // namespace weir
