#pragma once

#include <deque>

#include "weir/bpf/cc/telemetry.h"
#include "weir/core/fabric/fabric.h"

namespace weir {

// Where a backend keeps the trailers of the packets that are in the fabric.
class TrailerStore {
 public:
  // Null if the packet has none.
  virtual weir_trailer* trailer_of(const Packet& packet) = 0;
  virtual void dropped(const Packet& /*packet*/) {}

 protected:
  ~TrailerStore() = default;
};

// Has each switch port write its load into the data packets that leave by it.
class InBandTelemetry : Immovable {
 public:
  // It does nothing unless a class uses telemetry. It must outlive the run.
  InBandTelemetry(const FabricConfig& config, Fabric& fabric, TrailerStore& trailers);

 private:
  class Stamper final : public PortObserver {
   public:
    Stamper(SwitchPort* port, TrailerStore& trailers) : port_(port), trailers_(trailers) {}
    void sending(Time now, const Packet& packet) override;
    void dropped(const Packet& packet) override {
      if (packet.qp != kNoQp) trailers_.dropped(packet);
    }

   private:
    SwitchPort* port_;  // null at a NIC, which only reports its drops
    TrailerStore& trailers_;
  };

  std::deque<Stamper> stampers_;
};

}  // namespace weir
