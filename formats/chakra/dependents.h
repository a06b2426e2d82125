#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "weir/formats/chakra/trace.h"

namespace weir::formats::chakra {

// A trace's dependencies, the other way round.
class Dependents {
 public:
  explicit Dependents(const Trace& trace)
      : starts_(trace.nodes.size() + 1), nodes_(trace.dependencies.size()) {
    for (const uint32_t earlier : trace.dependencies) ++starts_[earlier];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t node = 0; node < trace.nodes.size(); ++node) {
      for (const uint32_t earlier : trace.dependencies_of(trace.nodes[node]))
        nodes_[--starts_[earlier]] = node;
    }
  }

  std::span<const uint32_t> of(uint32_t node) const {
    return std::span(nodes_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> nodes_;
};

}  // namespace weir::formats::chakra
