#pragma once

#include "weir/core/topology/topology.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/convert/rows.h"

namespace weir::formats::simai {

bool starts_a_workload(const Row& first);
// Writes `workloads`, and with --rate a topology if `topology` is null.
void write_workload(const SourceFile& file, const Topology* topology, Flags& flags, Ledger& ledger,
                    Draft& out);

}  // namespace weir::formats::simai
