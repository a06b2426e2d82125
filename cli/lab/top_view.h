#pragma once

#include <string>

#include "weir/json/json.h"

namespace weir::cli {

// What happened in a lab between two readings of its traffic, in at most `rows` lines. The busiest
// queues come first.
std::string top_view(const Json& earlier, const Json& later, size_t rows);

}  // namespace weir::cli
