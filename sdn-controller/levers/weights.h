#pragma once

#include <optional>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/sdn-controller/levers/fair_share.h"

namespace weir::sdn {

// Weighs flows so that a full link is divided among classes as its switch would divide it, and
// within a class among tenants by their shares, however many flows each has.
class Weights {
 public:
  explicit Weights(const FabricView& view);

  // `claims` go with `flows`. Returns for each the link that it shares with another tenant, if any.
  std::vector<std::optional<PortId>> apply(const std::vector<const FlowSample*>& flows,
                                           std::vector<Claim>& claims) const;
  // Null for a host of no tenant.
  const Tenant* tenant_of(const FlowSample& flow) const {
    return tenant_of_host_[view_.owner(flow.source())];
  }

 private:
  const FabricView& view_;
  std::vector<double> class_shares_;
  std::vector<const Tenant*> tenant_of_host_;
  double unowned_share_ = 1;
};

}  // namespace weir::sdn
