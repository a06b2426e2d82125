#pragma once

#include "weir/core/topology/fabric_config.h"
#include "weir/core/topology/topology.h"
#include "weir/formats/fabric/fabric_settings.h"

namespace weir::formats {

// The `policy` of an imported fabric: what most of its ports do, and `by_port` for the rest.
Policy write_fabric_policy(const fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                           Flags& flags, Draft& out);
// Its `topology`, with each switch's memory. Throws InputError.
void write_fabric_topology(fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                           const Policy& policy, Flags& flags, Draft& out);
// `topology` has the working links. Throws InputError unless it is one piece, or planes.
void refuse_cut_off_switches(const fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                             const Topology& topology);

}  // namespace weir::formats
