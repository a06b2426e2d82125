// An iteration of a training job, from steps that the user wrote or from a model's description.
#pragma once

#include "weir/formats/scenario/training/calls.h"
#include "weir/formats/scenario/training/division.h"

namespace weir::formats {

// If the iteration has its micro-batches already, these steps follow them.
void read_training_steps(const Setting& list, const JobDivision& division, TrainingCalls& calls,
                         TrainingIteration& iteration);

MicroBatches read_model(const Setting& section, const JobDivision& division, TrainingCalls& calls);

}  // namespace weir::formats
