#include "weir/ns3-scenarios/model/fabric_switch.h"

#include <fmt/format.h>
#include <ns3/pointer.h>

#include <memory>
#include <vector>

#include "weir/core/error.h"

namespace weir::sim {
namespace {

class SchemeBalancer final : public LoadBalancer {
 public:
  SchemeBalancer(LoadBalancingScheme& scheme, const std::string& switch_name)
      : scheme_(scheme), switch_name_(switch_name) {}

  PortId choose(Time now, const Packet& packet, SwitchPort& ingress,
                std::span<const PortId> hops) override {
    if (hops.size() == 1) return hops[0];
    choices_.clear();
    for (const PortId hop : hops) {
      SwitchPort& port = ingress.owner().port(hop);
      choices_.push_back({hop, port.link().rate, port.queue(packet.priority).depth(),
                          (port.blocked() & mask_of(packet.priority)) != 0});
    }
    const size_t chosen = scheme_.choose(now, packet, choices_);
    if (chosen < hops.size()) return hops[chosen];
    throw InputError(fmt::format(
        "the load balancer {} chose hop {} at {}, which has {} for that packet; return an index "
        "into `hops`, from 0 to {}",
        scheme_.GetInstanceTypeId().GetName(), chosen, switch_name_, hops.size(), hops.size() - 1));
  }

 private:
  LoadBalancingScheme& scheme_;
  const std::string& switch_name_;
  std::vector<NextHop> choices_;
};

}  // namespace

ns3::TypeId FabricSwitch::GetTypeId() {
  static const ns3::TypeId id =
      ns3::TypeId("weir::FabricSwitch")
          .SetParent<ns3::Object>()
          .SetGroupName("Weir")
          .AddAttribute("LoadBalancer", "What picks a packet's port in place of load_balancing.",
                        ns3::TypeId::ATTR_GET | ns3::TypeId::ATTR_SET, ns3::PointerValue(),
                        ns3::MakePointerAccessor(&FabricSwitch::SetLoadBalancer,
                                                 &FabricSwitch::GetLoadBalancer),
                        ns3::MakePointerChecker<LoadBalancingScheme>());
  return id;
}

void FabricSwitch::SetLoadBalancer(ns3::Ptr<LoadBalancingScheme> scheme) {
  if (!scheme) throw InputError("a load balancer cannot be taken away; give another in its place");
  if (scenario_.switching.scheduled) {
    throw InputError(
        "a scheduled fabric sprays cells, and has no load balancer; leave out `switching`");
  }
  fabric_.set_load_balancer(
      node_, std::make_unique<SchemeBalancer>(*scheme, scenario_.topology.node(node_).name));
  scheme_ = scheme;
}

}  // namespace weir::sim
