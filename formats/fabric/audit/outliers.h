#pragma once

#include "weir/formats/fabric/audit/cause.h"

namespace weir::formats::fabric {

// A cause for each row, or each set of ports' rows, that makes a switch differ from its peers.
void find_outliers(const Fabric& fabric, Causes& out);

}  // namespace weir::formats::fabric
