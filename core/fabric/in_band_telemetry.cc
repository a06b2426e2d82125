#include "weir/core/fabric/in_band_telemetry.h"

namespace weir {

InBandTelemetry::InBandTelemetry(const FabricConfig& config, Fabric& fabric,
                                 TrailerStore& trailers) {
  if (!config.policy.uses_telemetry()) return;
  for (PortId id = 0; id < config.topology.port_count(); ++id) {
    SwitchPort* port = config.topology.is_nic(id) ? nullptr : &fabric.switch_port(id);
    fabric.port(id).add_observer(stampers_.emplace_back(port, trailers));
  }
}

void InBandTelemetry::Stamper::sending(Time now, const Packet& packet) {
  if (port_ == nullptr || packet.kind != PacketKind::data || packet.qp == kNoQp) return;
  weir_trailer* trailer = trailers_.trailer_of(packet);
  if (trailer == nullptr) return;
  const Time queued = time_to_send(port_->queue(packet.priority).depth(), port_->link().rate);
  weir_add_hop(trailer, to_ns(now), to_ns(port_->counters().busy), to_ns(queued));
}

}  // namespace weir
