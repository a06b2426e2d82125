// Markdown tables of how policies did.
#pragma once

#include "weir/experiments/tuning/trials.h"

namespace weir::bench {

using Cells = std::vector<std::string>;

std::string row(const Cells& cells);
std::string header(const Cells& titles);
// A cross, if it misses the objective. The next two end in it.
std::string mark(const experiments::Score& score);
std::string absolute(const experiments::Score& score, std::string_view goal);
std::string relative(const experiments::Score& score, const experiments::Score& base);

}  // namespace weir::bench
