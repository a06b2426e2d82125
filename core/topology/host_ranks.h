#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weir/core/ids.h"

namespace weir {

// Which ranks each host has. They are numbered host by host. Copies share their tables.
class HostRanks {
 public:
  // For any number of hosts.
  explicit HostRanks(uint32_t in_each = 1) : most_(in_each) {}
  explicit HostRanks(std::span<const uint32_t> by_host);

  NodeId host_of(RankId rank) const { return uneven_ ? uneven_->hosts[rank] : rank / most_; }
  // Of the host after the last, the number of ranks.
  RankId first_of(NodeId host) const { return uneven_ ? uneven_->firsts[host] : host * most_; }
  uint32_t count_of(NodeId host) const { return first_of(host + 1) - first_of(host); }
  uint32_t place_in_host(RankId rank) const { return rank - first_of(host_of(rank)); }
  uint32_t most() const { return most_; }
  bool is_even() const { return !uneven_; }

 private:
  struct Tables {
    std::vector<NodeId> hosts;   // by rank
    std::vector<RankId> firsts;  // by host
  };

  uint32_t most_;
  std::shared_ptr<const Tables> uneven_;
};

}  // namespace weir
