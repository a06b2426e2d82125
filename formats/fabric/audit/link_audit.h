#pragma once

#include "weir/formats/fabric/audit/cause.h"

namespace weir::formats::fabric {

// Compares the two ends of each link. A difference is put down to the end that is an outlier
// already, or else becomes a cause at the end whose value is rarer in the fabric.
void audit_links(const Fabric& fabric, Causes& causes);

}  // namespace weir::formats::fabric
