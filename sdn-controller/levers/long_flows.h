#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "weir/core/control/fabric_view.h"
#include "weir/sdn-controller/levers/fair_share.h"

namespace weir::sdn {

inline double bps(Rate rate) { return static_cast<double>(rate.count()); }
inline Rate to_rate(double bits_per_second) { return Rate(static_cast<int64_t>(bits_per_second)); }

// The flows that are likely to be there still when a change takes effect. The rest are only load.
class LongFlows {
 public:
  explicit LongFlows(const FabricView& view) : view_(view) {}

  // What it finds lasts as long as `telemetry`.
  void update(const Telemetry& telemetry);

  const std::vector<const FlowSample*>& flows() const { return flows_; }
  // For flows that turn out to be ending.
  void leave_out(const std::set<const FlowSample*>& ending) {
    std::erase_if(flows_, [&](const FlowSample* flow) { return ending.contains(flow); });
  }
  // In bits a second, as are the next two.
  double throughput(const FlowSample& flow) const;
  // What the short flows leave of a link.
  double capacity(PortId port) const;
  // For each flow, what it would send if only the NICs held it back.
  std::vector<double> demands() const;

 private:
  const FabricView& view_;
  std::vector<const FlowSample*> flows_;
  std::unordered_set<QpId> sent_before_;
  std::unordered_map<PortId, double> short_load_;
};

}  // namespace weir::sdn
