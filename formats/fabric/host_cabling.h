#pragma once

#include "weir/formats/fabric/claims.h"

namespace weir::formats::fabric {

// A host has no file to return a claim, so each is held to the pattern of the rest: a NIC has one
// cable, like hosts have the same NICs, and a rail's switch has the same NIC of each. Unless the
// fabric `is_whole`, a NIC without a cable may be on a switch that is not known.
void check_host_cabling(const Claims& claims, bool is_whole, Fabric& fabric);

}  // namespace weir::formats::fabric
