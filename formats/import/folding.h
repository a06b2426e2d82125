#pragma once

#include <span>

#include "weir/formats/convert/conversion.h"

namespace weir::formats {

// Writes the items of a training job's `steps`, with those that recur folded into `repeat`.
void write_folded(std::span<const std::string> steps, const std::string& indent, Draft& out);

}  // namespace weir::formats
