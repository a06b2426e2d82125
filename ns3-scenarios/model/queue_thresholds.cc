#include "weir/ns3-scenarios/model/queue_thresholds.h"

#include <ns3/double.h>
#include <ns3/simulator.h>
#include <ns3/uinteger.h>

#include "weir/ns3-scenarios/model/ns3_engine.h"

namespace weir::sim {

template <Bytes Thresholds::*Member>
uint64_t QueueThresholds::GetSize() const {
  return static_cast<uint64_t>((port_.thresholds(priority_).*Member).count());
}

template <Bytes Thresholds::*Member>
bool QueueThresholds::SetSize(uint64_t bytes) {
  Thresholds thresholds = port_.thresholds(priority_);
  thresholds.*Member = Bytes(static_cast<int64_t>(bytes));
  return Apply(thresholds);
}

template <double Thresholds::*Member>
double QueueThresholds::GetFactor() const {
  return port_.thresholds(priority_).*Member;
}

template <double Thresholds::*Member>
bool QueueThresholds::SetFactor(double factor) {
  Thresholds thresholds = port_.thresholds(priority_);
  thresholds.*Member = factor;
  return Apply(thresholds);
}

uint64_t QueueThresholds::GetDepth() const {
  return static_cast<uint64_t>(port_.queue(priority_).depth().count());
}

bool QueueThresholds::Apply(const Thresholds& thresholds) {
  if (find_defect(thresholds)) return false;
  port_.set_thresholds(from_ns3(ns3::Simulator::Now()), priority_, thresholds);
  return true;
}

ns3::TypeId QueueThresholds::GetTypeId() {
  using Self = QueueThresholds;
  // Not at construction: the policy has set them by then.
  constexpr uint32_t kLive = ns3::TypeId::ATTR_GET | ns3::TypeId::ATTR_SET;
  static const ns3::TypeId id =
      ns3::TypeId("weir::QueueThresholds")
          .SetParent<ns3::Object>()
          .SetGroupName("Weir")
          .AddAttribute("Depth", "The bytes in the queue.", ns3::TypeId::ATTR_GET,
                        ns3::UintegerValue(), ns3::MakeUintegerAccessor(&Self::GetDepth),
                        ns3::MakeUintegerChecker<uint64_t>())
          .AddAttribute("Kmin", "The depth in bytes above which marking starts.", kLive,
                        ns3::UintegerValue(),
                        ns3::MakeUintegerAccessor(&Self::SetSize<&Thresholds::kmin>,
                                                  &Self::GetSize<&Thresholds::kmin>),
                        ns3::MakeUintegerChecker<uint64_t>())
          .AddAttribute("Kmax", "The depth in bytes above which every packet is marked.", kLive,
                        ns3::UintegerValue(),
                        ns3::MakeUintegerAccessor(&Self::SetSize<&Thresholds::kmax>,
                                                  &Self::GetSize<&Thresholds::kmax>),
                        ns3::MakeUintegerChecker<uint64_t>())
          .AddAttribute("Pmax", "The marking probability at Kmax.", kLive, ns3::DoubleValue(),
                        ns3::MakeDoubleAccessor(&Self::SetFactor<&Thresholds::pmax>,
                                                &Self::GetFactor<&Thresholds::pmax>),
                        ns3::MakeDoubleChecker<double>())
          .AddAttribute("PfcAlpha", "The multiple of the free pool at which the port pauses.",
                        kLive, ns3::DoubleValue(),
                        ns3::MakeDoubleAccessor(&Self::SetFactor<&Thresholds::pfc_alpha>,
                                                &Self::GetFactor<&Thresholds::pfc_alpha>),
                        ns3::MakeDoubleChecker<double>());
  return id;
}

}  // namespace weir::sim
