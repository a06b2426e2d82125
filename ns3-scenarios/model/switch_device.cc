#include "weir/ns3-scenarios/model/switch_device.h"

#include <ns3/pointer.h>

#include <algorithm>
#include <utility>

#include "weir/core/error.h"

namespace weir::sim {

ns3::TypeId SwitchDevice::GetTypeId() {
  static const ns3::TypeId id =
      ns3::TypeId("weir::SwitchDevice")
          .SetParent<FabricDevice>()
          .SetGroupName("Weir")
          .AddAttribute(
              "Marking", "What marks in place of the RED curve.",
              ns3::TypeId::ATTR_GET | ns3::TypeId::ATTR_SET, ns3::PointerValue(),
              ns3::MakePointerAccessor(&SwitchDevice::SetMarking, &SwitchDevice::GetMarking),
              ns3::MakePointerChecker<MarkingScheme>())
          .AddTraceSource("Mark", "This port marks a packet.",
                          ns3::MakeTraceSourceAccessor(&SwitchDevice::mark_trace_),
                          "weir::sim::FabricDevice::PacketCallback")
          .AddTraceSource("QueueDepth", "What a departing packet leaves in its queue.",
                          ns3::MakeTraceSourceAccessor(&SwitchDevice::depth_trace_),
                          "weir::sim::SwitchDevice::DepthCallback");
  return id;
}

void SwitchDevice::SetMarking(ns3::Ptr<MarkingScheme> marking) {
  if (marking && std::ranges::none_of(context().scenario.policy.classes, &TrafficClass::marks)) {
    throw InputError(
        "no class of the scenario uses ECN, so a marking scheme would never be asked; give a class "
        "`ecn`, or use `transport.cc: dctcp`");
  }
  marking_ = marking;
  switch_port().set_marking(ns3::PeekPointer(marking));
}

void SwitchDevice::carry(Time now, Time arrival, const Packet& packet, Channel& channel) {
  if (is_traced() && packet.kind != PacketKind::flow_control) {
    trace_mark(packet);
    depth_trace_(packet.priority, switch_port().queue(packet.priority).depth());
  }
  FabricDevice::carry(now, arrival, packet, channel);
}

void SwitchDevice::dropped(const Packet& packet, DropReason reason) {
  if (is_traced()) trace_mark(packet);  // the link may lose a packet that was just marked
  FabricDevice::dropped(packet, reason);
}

// The queue's count tells this port's marks from earlier ones, at no cost to the model.
void SwitchDevice::trace_mark(const Packet& packet) {
  if (packet.ecn != Ecn::congested) return;
  const uint64_t marks = switch_port().queue(packet.priority).marks();
  if (std::exchange(marks_traced_[packet.priority], marks) != marks) mark_trace_(packet);
}

bool SwitchDevice::Send(ns3::Ptr<ns3::Packet> /*packet*/, const ns3::Address& /*to*/,
                        uint16_t /*protocol*/) {
  throw InputError(
      "a switch of the fabric cannot send ns-3's packets; install stacks and applications on "
      "FabricHelper::hosts()");
}

}  // namespace weir::sim
