#pragma once

#include <algorithm>
#include <set>
#include <span>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/sdn-controller/levers/fair_share.h"
#include "weir/sdn-controller/tuners/flow_memory.h"

namespace weir::sdn {

inline double bps(Rate rate) { return static_cast<double>(rate.count()); }
inline Rate to_rate(double bits_per_second) { return Rate(static_cast<int64_t>(bits_per_second)); }

// For each flow, what it would send if only the NICs held it back.
std::vector<double> demands_of(const FabricView& view, std::span<const FlowSample* const> flows);

// The flows that are likely to be there still when a change takes effect. The rest are only load.
// Rates are in bits a second.
class LongFlows {
 public:
  explicit LongFlows(const FabricView& view);

  // What it finds lasts as long as `telemetry`, and is in its order.
  void update(const Telemetry& telemetry);
  // For flows that turn out to be ending.
  void leave_out(const std::set<const FlowSample*>& ending) {
    std::erase_if(flows_, [&](const FlowSample* flow) { return ending.contains(flow); });
  }

  const std::vector<const FlowSample*>& flows() const { return flows_; }
  bool contains(const FlowSample& flow) const { return std::ranges::binary_search(flows_, &flow); }
  // Whether it is known not to be long, as against not known to be.
  bool is_short(const FlowSample& flow) const {
    return !contains(flow) && !std::ranges::binary_search(undecided_, &flow);
  }
  // False if a flow that did not say what it sent shares a link with this path.
  bool knows_load_on(std::span<const PortId> path) const {
    return std::ranges::none_of(path, [&](PortId port) { return unmeasured_.contains(port); });
  }
  double throughput(const FlowSample& flow) const { return flow.sent.over(1_B) * bps_per_byte_; }
  // What the short flows leave of each link, by port.
  const std::vector<double>& capacities() const { return capacities_; }

 private:
  const FabricView& view_;
  double bps_per_byte_;  // in one interval
  std::vector<double> rates_;
  std::vector<double> capacities_;
  std::vector<const FlowSample*> flows_;
  std::vector<const FlowSample*> undecided_;
  std::set<PortId> unmeasured_;
  FlowMemory<bool> bulk_flows_;
  std::optional<Time> last_round_;
};

}  // namespace weir::sdn
