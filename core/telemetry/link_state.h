#pragma once

#include <algorithm>

#include "weir/core/telemetry/telemetry.h"

namespace weir {

// The routes that remain by the links' signal, which a controller learns before routing does.
class LinkState {
 public:
  explicit LinkState(const Topology& topology) : routing_(topology) {}

  void follow(const Telemetry& telemetry) {
    if (telemetry.down == down_) return;
    for (const PortId port : down_) routing_.set_link(port, true);
    down_ = telemetry.down;
    for (const PortId port : down_) routing_.set_link(port, false);
  }

  Routing& routing() { return routing_; }
  bool is_up(const Path& path) const {
    return std::ranges::all_of(path, [&](PortId port) { return routing_.is_up(port); });
  }

 private:
  Routing routing_;
  std::vector<PortId> down_;
};

}  // namespace weir
