#pragma once

#include "weir/core/telemetry/fabric_view.h"

namespace weir::sdn {

// Finds paths for flows of known demand that overload the links as little as may be, and moves few
// flows to get there. One move may displace another flow, and that one a third: in a Clos fabric
// such chains reach placements that single moves cannot.
class PathBalancer {
 public:
  struct Flow {
    PortId destination;
    double demand;  // bits a second
    Path path;
  };

  PathBalancer(const FabricView& view, Routing& routing, std::vector<Flow> flows);

  // Gives a flow the best path that there is, if there is any.
  void replace_path(size_t flow);
  void balance();

  const Path& path(size_t flow) const { return flows_[flow].path; }
  // Demand over capacity, by port.
  const std::vector<double>& loads() const { return loads_; }

 private:
  using Undo = std::vector<std::pair<size_t, Path>>;

  bool is_fabric_link(PortId port) const {
    return !view_.topology().is_nic(port) && !view_.faces_host(port);
  }
  std::optional<PortId> worst_link(size_t flow) const;
  void count(size_t flow, int sign);
  void lift(size_t flow) { count(flow, -1); }
  void lay(size_t flow, Path path);
  Path best_path(size_t flow, std::optional<PortId> avoided);
  bool improve_from(size_t flow);

  const FabricView& view_;
  Routing& routing_;
  std::vector<Flow> flows_;
  std::vector<double> loads_;
  // By port: how many flows use it, and the sum of their numbers, which names the other of two.
  std::vector<std::pair<int, size_t>> users_;
  double cost_ = 0;
  size_t searches_ = 0;
};

}  // namespace weir::sdn
