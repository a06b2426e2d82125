#include "weir/core/topology/host_ranks.h"

#include <algorithm>

namespace weir {

HostRanks::HostRanks(std::span<const uint32_t> by_host) : most_(std::ranges::max(by_host)) {
  if (std::ranges::min(by_host) == most_) return;
  Tables tables{{}, {0}};
  for (NodeId host = 0; host < by_host.size(); ++host) {
    tables.hosts.insert(tables.hosts.end(), by_host[host], host);
    tables.firsts.push_back(static_cast<RankId>(tables.hosts.size()));
  }
  uneven_ = std::make_shared<const Tables>(std::move(tables));
}

}  // namespace weir
