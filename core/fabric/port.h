#pragma once

#include <algorithm>
#include <memory>

#include "weir/core/fabric/backend.h"
#include "weir/core/fabric/flow_control.h"
#include "weir/core/random.h"
#include "weir/core/topology/topology.h"

namespace weir {

enum class LostFrames : uint8_t { all, data, ack, cnp, pause };

struct PortCounters {
  uint64_t data_packets = 0;
  std::array<uint64_t, kPriorities> drops_by_priority{};
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
};

// A transmitter: it puts one frame at a time on its link, at the link's rate, flow control first.
// Switch ports and NICs differ in where the next frame comes from.
class Port : Pinned, Gate {
 public:
  Port(PortId id, LinkSpec link, uint64_t seed, Backend& backend);
  virtual ~Port() = default;

  // A frame has arrived from the far end.
  virtual void receive(Time now, Packet packet) = 0;
  void drop(const Packet& packet, DropReason reason);

  void take_down() { down_ = true; }
  bool is_down() const { return down_; }
  void set_loss(double probability, LostFrames frames);

  PortId id() const { return id_; }
  const LinkSpec& link() const { return link_; }
  const PortCounters& counters() const { return counters_; }
  FlowControl& flow_control() const { return *flow_control_; }

  // Transmits if the port is free and has a frame; otherwise sees to it that this happens later.
  void ring(Time now);

 protected:
  virtual bool take_next(Time now, PriorityMask blocked, Packet& packet) = 0;
  // When `take_next` may next succeed, if nothing else happens; any time past means at once.
  virtual Time next_work(PriorityMask blocked) const = 0;

  // For callers that may be inside this port's own work, which `ring` must not re-enter.
  void ring_soon(Time now) { alarm_.ring_by(std::max(now, busy_until_)); }

 private:
  void set_blocked(Time now, PriorityMask blocked) final;
  void request_control_frame(Time now) final;
  void transmit(Time now, const Packet& packet);
  bool loses(const Packet& packet);

  PortId id_;
  PriorityMask blocked_ = 0;
  bool control_frame_wanted_ = false;
  bool down_ = false;
  bool lossy_ = false;
  LinkSpec link_;
  Time busy_until_;
  Wire& wire_;
  Alarm<Port> alarm_;
  PortCounters counters_;
  std::unique_ptr<FlowControl> flow_control_;
  std::array<double, 4> loss_by_kind_{};
  RandomStream loss_draws_;
};

}  // namespace weir
