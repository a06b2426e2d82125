#pragma once

#include <span>

#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

// Gives each switch its neighbours, from the list and from DEVICE_NEIGHBOR, and the fabric a doubt
// for each cause of disagreement. --hosts and --switches say which a neighbour without a file is.
void lay_cables(std::span<const Cable> list, Flags& flags, Fabric& fabric);

}  // namespace weir::formats::fabric
