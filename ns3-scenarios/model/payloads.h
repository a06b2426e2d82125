#pragma once

#include <ns3/packet.h>

#include <optional>
#include <unordered_map>

#include "weir/core/packet.h"

namespace weir::sim {

// An ns-3 packet that is crossing the fabric.
struct Payload {
  // Its IP header's TOS byte, with the class's DSCP and any mark that `carrier` has gained.
  uint8_t tos_in(const Packet& carrier) const;

  ns3::Ptr<ns3::Packet> packet;
  PortId source = kNoPort;
  uint16_t ether_type = 0;
  uint8_t tos = 0;  // as the packet has it
  uint8_t dscp = 0;
};

// ns-3's packets wait here, by Packet::handle, while the model's packets travel for them. An
// ns3::Packet would allocate at every hop.
class Payloads {
 public:
  // With `of_transport`, the packets of queue pairs have payloads too, and not only guests.
  explicit Payloads(bool of_transport) : of_transport_(of_transport) {}

  void load(Packet& carrier, Payload payload);
  // Null if it has none.
  const Payload* find(const Packet& carrier) const;
  Payload unload(const Packet& carrier);
  // It may be called for each of the cells into which a packet was cut.
  void drop(const Packet& carrier) {
    if (may_have_one(carrier)) waiting_.erase(carrier.handle);
  }
  size_t size() const { return waiting_.size(); }

 private:
  // Any other packet's handle is its telemetry trailer.
  bool may_have_one(const Packet& carrier) const { return of_transport_ || carrier.qp == kNoQp; }

  bool of_transport_;
  std::unordered_map<uint32_t, Payload> waiting_;
  uint32_t last_handle_ = 0;
};

}  // namespace weir::sim
