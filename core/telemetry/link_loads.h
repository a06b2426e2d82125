#pragma once

#include <unordered_map>

#include "weir/core/telemetry/fabric_view.h"

namespace weir {

// What the ports' byte counts alone say of where traffic goes, for when the flows are not known.
class LinkLoads {
 public:
  explicit LinkLoads(const FabricView& view);

  void update(const Telemetry& telemetry);
  // Whether nearly all that crosses this link between switches goes on to one host, whose own link
  // is no faster.
  bool drains_to_one_host(PortId port) const;
  // Whether a link that could stand in for this one carries less than that share of its load.
  bool has_freer_twin(PortId port, double share) const;

 private:
  double load_of(PortId port) const { return sent_[port] / view_.rate(port).over(1_Gbps); }
  uint32_t tier_of(PortId port) const { return tiers_[view_.owner(port)]; }

  const FabricView& view_;
  std::vector<uint32_t> tiers_;  // by node: the links to the nearest host
  std::vector<double> sent_;     // by port, in bytes a second; NaN if it is not known
};

}  // namespace weir
