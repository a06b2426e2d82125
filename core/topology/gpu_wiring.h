#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "weir/core/config/link.h"

namespace weir {

// In place of a GPU at one end of a link.
inline constexpr uint32_t kNvSwitch = UINT32_MAX;

// Its ends are GPUs, by their place in their host.
struct NvLink {
  uint32_t a;
  uint32_t b;
  LinkSpec spec;
};

// How the GPUs of one server reach each other. A lane is one direction of a link.
class GpuWiring {
 public:
  // Through a switch. `between` is what any two of them have.
  GpuWiring(uint32_t gpus, LinkSpec between);
  // By these links. A message goes over as few other GPUs as it can, and then over the fastest
  // links.
  GpuWiring(uint32_t gpus, std::vector<NvLink> links);

  uint32_t gpu_count() const { return gpus_; }
  // Empty if it was made with a switch alone.
  const std::vector<NvLink>& links() const { return links_; }
  bool has_direct_links() const;
  // One that no path joins to GPU 0. Nothing else may be asked of such a wiring.
  std::optional<uint32_t> cut_off_gpu() const;

  std::span<const LinkSpec> lanes() const { return lanes_; }
  std::span<const uint32_t> route(uint32_t from, uint32_t to) const {
    return routes_[from * gpus_ + to];
  }
  // Its route's slowest rate and whole delay.
  LinkSpec between(uint32_t from, uint32_t to) const;
  // Of all its links together.
  Rate rate_of(uint32_t gpu) const;

  // The order in which a channel passes through these GPUs, as places among them. As in NCCL, the
  // channels take different links, so that together they use them all. Channel n starts at the n-th
  // GPU. It returns there if `is_ring`, and otherwise ends at the one before.
  std::vector<uint32_t> order_for(const std::vector<uint32_t>& gpus, uint32_t channel,
                                  bool is_ring) const;

 private:
  struct Channels {
    std::vector<std::vector<uint32_t>> orders;
    std::vector<uint32_t> loads;  // by lane
  };

  void find_routes_from(uint32_t from);

  uint32_t gpus_;
  std::vector<NvLink> links_;
  std::vector<LinkSpec> lanes_;
  std::vector<std::vector<uint32_t>> routes_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::vector<uint32_t>, bool>, Channels> found_;
};

// By host. Hosts that are alike share one.
using GpuWirings = std::vector<std::shared_ptr<const GpuWiring>>;

}  // namespace weir
