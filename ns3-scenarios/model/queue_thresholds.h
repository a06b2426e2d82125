#pragma once

#include <ns3/object.h>

#include "weir/core/switch/switch_port.h"

namespace weir::sim {

// One priority's thresholds on a switch port, as attributes that can be set during a run:
//   Config::Set("/NodeList/*/DeviceList/*/$weir::FabricDevice/Queues/3/Kmin", UintegerValue(50000))
// A value that would make them invalid is refused.
class QueueThresholds final : public ns3::Object {
 public:
  static ns3::TypeId GetTypeId();

  QueueThresholds(SwitchPort& port, Priority priority) : port_(port), priority_(priority) {}

 private:
  template <Bytes Thresholds::*Member>
  uint64_t GetSize() const;
  template <Bytes Thresholds::*Member>
  bool SetSize(uint64_t bytes);
  template <double Thresholds::*Member>
  double GetFactor() const;
  template <double Thresholds::*Member>
  bool SetFactor(double factor);
  uint64_t GetDepth() const;
  bool Apply(const Thresholds& thresholds);

  SwitchPort& port_;
  Priority priority_;
};

}  // namespace weir::sim
