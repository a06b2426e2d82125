#pragma once

#include <array>

#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/ns3-scenarios/model/schemes.h"

namespace weir::sim {

// A switch's port. The model forwards its frames, so nothing is sent or received through it.
class SwitchDevice final : public FabricDevice {
 public:
  using DepthCallback = void (*)(Priority priority, Bytes depth);

  static ns3::TypeId GetTypeId();

  SwitchDevice(PortId id, FabricContext& shared) : FabricDevice(id, shared) {}

  // Null is the RED curve again. Throws InputError if no class uses ECN.
  void SetMarking(ns3::Ptr<MarkingScheme> marking);
  ns3::Ptr<MarkingScheme> GetMarking() const { return marking_; }

  void carry(Time now, Time arrival, const Packet& packet, Channel& channel) override;
  void dropped(const Packet& packet, DropReason reason) override;

  // Throws InputError.
  bool Send(ns3::Ptr<ns3::Packet> packet, const ns3::Address& to, uint16_t protocol) override;
  void SetReceiveCallback(ReceiveCallback /*callback*/) override {}
  void SetPromiscReceiveCallback(PromiscReceiveCallback /*callback*/) override {}

 private:
  SwitchPort& switch_port() const { return static_cast<SwitchPort&>(port()); }
  void trace_mark(const Packet& packet);

  std::array<uint64_t, kPriorities> marks_traced_{};
  ns3::TracedCallback<const Packet&> mark_trace_;
  ns3::TracedCallback<Priority, Bytes> depth_trace_;
  ns3::Ptr<MarkingScheme> marking_;
};

}  // namespace weir::sim
