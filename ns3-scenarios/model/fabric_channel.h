#pragma once

#include <ns3/channel.h>
#include <ns3/data-rate.h>
#include <ns3/nstime.h>

#include <array>

#include "weir/core/topology/topology.h"

namespace weir::sim {

class FabricDevice;

// A full-duplex link between two FabricDevices.
class FabricChannel final : public ns3::Channel {
 public:
  static ns3::TypeId GetTypeId();

  FabricChannel(LinkSpec link, FabricDevice& a, FabricDevice& b) : link_(link), ends_{&a, &b} {}

  std::size_t GetNDevices() const override { return ends_.size(); }
  ns3::Ptr<ns3::NetDevice> GetDevice(std::size_t index) const override;

 private:
  ns3::DataRate GetDataRate() const;
  ns3::Time GetDelay() const;

  LinkSpec link_;
  std::array<FabricDevice*, 2> ends_;
};

}  // namespace weir::sim
