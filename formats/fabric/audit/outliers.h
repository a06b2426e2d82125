#pragma once

#include <span>

#include "weir/formats/fabric/audit/cause.h"

namespace weir::formats::fabric {

// A cause for each row, or each set of ports' rows, that makes a switch differ from its peers.
// `faults` counts what each switch's own audit has found.
void find_outliers(const Fabric& fabric, std::span<const size_t> faults, Causes& out);

}  // namespace weir::formats::fabric
