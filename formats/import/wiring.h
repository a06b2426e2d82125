// Writes an import's `topology`.
#pragma once

#include "weir/core/topology/topology.h"
#include "weir/formats/convert/conversion.h"

namespace weir::formats {

// As star, leaf-spine, fat-tree or rail-optimised if it is one of those and its hosts are h0, h1
// and so on in that order, with no port named; otherwise as custom. Returns it with the names that
// it was written with. `settings` are more lines of the section.
Topology write_topology(const Topology& topology, const std::vector<std::string>& settings,
                        Draft& out);

// "[a, b]", on several lines if it is long.
std::string list_text(const std::vector<std::string>& names, size_t indent);

// For a file that has traffic alone: a fabric with full bandwidth, and at least this many hosts.
void write_assumed_topology(uint32_t hosts, uint32_t gpus_per_host, Rate rate, Draft& out);

}  // namespace weir::formats
