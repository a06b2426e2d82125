// Writes an import's flows.
#pragma once

#include "weir/core/topology/host_ranks.h"
#include "weir/formats/convert/conversion.h"

namespace weir::formats {

inline constexpr uint32_t kMostImportedFlows = 1'000'000;

// Host n is hn; or where hosts have several GPUs, n counts those.
struct ImportedFlow {
  uint32_t source = 0;
  uint32_t destination = 0;
  Bytes size{};
  Time start{};
  std::vector<uint32_t> after{};  // earlier flows
};

// One item of `workloads`: an incast if that is what they are. `keys` are more lines of the item.
void write_flows(const std::vector<ImportedFlow>& flows, const std::vector<std::string>& keys,
                 Draft& out, const HostRanks& ranks = HostRanks());

}  // namespace weir::formats
