#pragma once

#include <string>

namespace weir::cli {

// All of docs/reference/metrics.md.
std::string metric_reference();

}  // namespace weir::cli
