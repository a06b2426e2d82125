#pragma once

#include "weir/core/config/algorithms.h"
#include "weir/formats/keys/setting.h"

namespace weir::formats {

// Of a class whose `cc` names a C file. The file's text is written into the tree, so that a
// resolved scenario stands alone.
OwnAlgorithm read_own_algorithm(const Setting& section, const Setting& cc);

}  // namespace weir::formats
