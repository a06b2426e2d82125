#pragma once

#include "weir/formats/import/simai_layers.h"

namespace weir::formats::simai {

// Writes a training job's `parallel` and `steps`. The file's rows are those of one stage.
void write_iteration(const Job& job, const ParallelSizes& sizes, Draft& out);

}  // namespace weir::formats::simai
