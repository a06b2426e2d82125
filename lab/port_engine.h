#pragma once

#include <deque>

#include "weir/core/fabric/in_band_telemetry.h"
#include "weir/lab/capture.h"

#include "weir/core/engine/native_engine.h"
#include "weir/lab/testbed/testbed.h"

namespace weir::lab {

// The port engine. OVS has no queues, marks or pauses, so the model's ports supply them, as a
// switch chip's traffic manager would; this gives those ports real frames to hold, and takes each
// frame through OVS or a host at the end of its link.
class PortEngine final : TrailerStore, Immovable {
 public:
  explicit PortEngine(Testbed& testbed);

  Backend backend();

  // A file for each link, named for its ends.
  void capture_into(const std::filesystem::path& folder);
  void finish_captures();
  // Before the first event. An event that needs OVS, a host or the controller waits for it.
  void drive(Fabric& fabric);
  NativeEngine& events() { return events_; }
  Time now() const { return events_.now(); }

 private:
  class LinkWire final : public Wire {
   public:
    LinkWire(PortEngine& engine, PortId port) : engine_(engine), port_(port) {}
    void carry(Time now, Time arrival, const Packet& packet, Channel& channel) override;
    void dropped(const Packet& packet, DropReason reason) override;
    void arrive(Time now, const Packet& packet) override;

   private:
    PortEngine& engine_;
    PortId port_;
  };

  weir_trailer* trailer_of(const Packet& packet) override;
  void arrive_at_switch(Time now, PortId port, const Packet& sent);
  void arrive_at_host(Time now, PortId port, const Packet& packet);

  Testbed& testbed_;
  FrameContext& context_;
  Trunk& trunk_;

  NativeEngine events_;
  std::deque<LinkWire> wires_;
  std::vector<Capture> captures_;  // by link
  Fabric* fabric_ = nullptr;
  std::optional<InBandTelemetry> telemetry_;
};

}  // namespace weir::lab
