// The topology files of HPCC and its relatives: counts, the switches' numbers, and links.
#pragma once

#include <map>

#include "weir/core/topology/topology.h"
#include "weir/formats/convert/ledger.h"

namespace weir::formats::hpcc {

struct Network {
  Topology topology;
  std::map<uint32_t, NodeId> nodes;      // by the file's numbers; a GPU's is its server
  std::map<PortId, double> error_rates;  // of the links that have one
};

Network read_network(const SourceFile& file, Ledger& ledger, Draft& out);

}  // namespace weir::formats::hpcc
