#pragma once

#include <algorithm>
#include <memory>

#include "weir/core/config/fault.h"
#include "weir/core/link/flow_control.h"
#include "weir/core/link/wire.h"
#include "weir/core/prefetch.h"
#include "weir/core/random.h"

namespace weir {

struct PortCounters {
  uint64_t data_packets = 0;
  Time busy;
  std::array<uint64_t, kPriorities> drops_by_priority{};
  std::array<uint64_t, kDropReasonNames.size()> drops_by_reason{};
};

// A transmitter: it puts one frame at a time on its link, at the link's rate, flow control first.
// Switch ports and NICs differ in where the next frame comes from.
class alignas(64) Port : public PacketSink, protected Event, Gate {
 public:
  Port(const PortConfig& config, Scheduler& scheduler);

  // These two come before the first event. The wire must outlive the run.
  void connect(Port& far);
  void attach(Wire& wire);
  [[gnu::noinline]] void drop(const Packet& packet, DropReason reason);

  // The fault must outlive its time in force.
  void add_impairment(const Fault& fault);
  void remove_impairment(const Fault& fault);
  bool is_down() const;
  // The observer must outlive the run.
  void add_observer(PortObserver& observer);

  PortId id() const { return id_; }
  const LinkSpec& link() const { return link_; }
  const PortCounters& counters() const { return counters_; }
  // For data that has crossed the link as fluid.
  void count_in_bulk(uint64_t packets, Time busy) {
    counters_.data_packets += packets;
    counters_.busy += busy;
  }
  FlowControl& flow_control() const { return *flow_control_; }
  // Null unless the flow control has one.
  ReceiveMeter* receive_meter() const { return receive_meter_; }
  Scheduler& scheduler() const { return scheduler_; }
  Time busy_until() const { return busy_until_; }
  PriorityMask blocked() const { return without(paused_, unpausable_); }
  // For the watchdog: the priorities on which the port goes on sending, paused or not.
  void ignore_pauses(Time now, PriorityMask priorities);

 protected:
  // Transmits if the port is free and has a frame; otherwise sees to it that this happens later.
  // `self` has:
  //   const Packet* take_next(Time now, PriorityMask blocked);  null if there is none
  //   Time next_work(PriorityMask blocked);  when take_next may succeed; any time past is at once
  // It is a template because this runs for every packet, and virtual calls would not be inlined.
  template <class Self>
  void serve(Self& self, Time now) {
    if (now >= busy_until_) {
      if (control_frame_wanted_) {
        control_frame_wanted_ = false;
        transmit(now, flow_control_->take_frame(now));
      } else if (const Packet* packet = self.take_next(now, blocked())) {
        transmit(now, *packet);
      }
    }
    // A port with nothing waiting needs no event at the end of its frame.
    const Time work = control_frame_wanted_ ? now : self.next_work(blocked());
    wake_by(std::max({work, now, busy_until_}));
  }
  // The body of fire().
  template <class Self>
  void wake(Self& self, Time now) {
    wake_at_ = kNever;
    serve(self, now);
  }

  void prefetch_transmitter() const { prefetch(this, 192); }
  bool is_free(Time now) const { return now >= busy_until_ && !control_frame_wanted_; }
  void transmit(Time now, const Packet& packet);
  // For callers that may be inside this port's own work, which serve() must not re-enter.
  void serve_soon(Time now) { wake_by(std::max(now, busy_until_)); }

 private:
  void wake_by(Time at) {
    if (at < wake_at_) scheduler_.wake_transmitter(number_, wake_at_ = at);
  }
  void set_blocked(Time now, PriorityMask blocked) final;
  void request_control_frame(Time now) final;
  // Tells the observers. False if the link loses the packet.
  [[gnu::noinline]] bool inspect(Time now, const Packet& packet);
  std::optional<DropReason> find_damage(const Packet& packet);

  struct KnownDuration {
    uint32_t frame_bytes = 0;
    uint32_t picoseconds = 0;
  };

  // What each packet needs comes first.
  Time busy_until_;
  Time wake_at_ = kNever;
  Scheduler& scheduler_;
  PriorityMask paused_ = 0;
  PriorityMask unpausable_ = 0;
  bool control_frame_wanted_ = false;
  bool is_inspected_ = false;  // it has impairments or observers
  uint32_t number_;            // at its scheduler
  // Of the last data frame and the last other one, which saves two divisions a packet.
  std::array<KnownDuration, 2> known_durations_{};
  LinkSpec link_;
  Wire* wire_ = nullptr;
  ReceiveMeter* receive_meter_ = nullptr;
  PortId id_;
  Channel channel_;
  PortCounters counters_;

  Framing framing_;
  std::vector<const Fault*> impairments_;
  std::vector<PortObserver*> observers_;
  std::unique_ptr<FlowControl> flow_control_;
  RandomStream loss_draws_;
};

}  // namespace weir
