#include "weir/ns3-scenarios/model/fabric_channel.h"

#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/ns3-scenarios/model/ns3_engine.h"

namespace weir::sim {

ns3::TypeId FabricChannel::GetTypeId() {
  // Read-only, because thresholds and headroom were worked out from them.
  static const ns3::TypeId id =
      ns3::TypeId("weir::FabricChannel")
          .SetParent<ns3::Channel>()
          .SetGroupName("Weir")
          .AddAttribute("DataRate", "The rate of each direction.", ns3::TypeId::ATTR_GET,
                        ns3::DataRateValue(),
                        ns3::MakeDataRateAccessor(&FabricChannel::GetDataRate),
                        ns3::MakeDataRateChecker())
          .AddAttribute("Delay", "The propagation delay.", ns3::TypeId::ATTR_GET, ns3::TimeValue(),
                        ns3::MakeTimeAccessor(&FabricChannel::GetDelay), ns3::MakeTimeChecker());
  return id;
}

ns3::Ptr<ns3::NetDevice> FabricChannel::GetDevice(std::size_t index) const {
  return ends_.at(index);
}

ns3::DataRate FabricChannel::GetDataRate() const {
  return {static_cast<uint64_t>(link_.rate.count())};
}

ns3::Time FabricChannel::GetDelay() const { return to_ns3(link_.delay); }

}  // namespace weir::sim
