#pragma once

#include "weir/formats/convert/ledger.h"

namespace weir::formats::htsim {

// Switches are named spineN and coreN, in htsim's own order.
struct Tree {
  uint32_t hosts = 0;
  uint32_t pods = 0;
  uint32_t leaves = 0;  // in a pod, and so are the spines
  uint32_t spines = 0;
  uint32_t cores_per_spine = 0;
};

// From a .topo file.
Tree write_topology_of(const SourceFile& file, Ledger& ledger, Draft& out);
// The one that htsim builds when it has no such file. It has only `hosts`, unless it has cores.
Tree write_default_topology(uint32_t hosts, Flags& flags, Draft& out);

}  // namespace weir::formats::htsim
