#pragma once

#include <deque>
#include <unordered_map>

#include "weir/core/switch/switch_port.h"

namespace weir {

// All the switches as one distributed chassis. A packet waits at its first switch, in a virtual
// output queue (VOQ) for the port by which it will leave, until that port has granted it credit. It
// then crosses as cells, sprayed over every link, and is put together again in order.
//
// Requests and grants take the path's delay and no bandwidth. A packet keeps its room in its first
// switch until it has left the last, so the cells need none of their own.
class ScheduledFabric final : public Forwarding {
 public:
  // The switches must have one scheduler, since they act as one.
  ScheduledFabric(const ScheduledSettings& settings, Time round_trip, std::deque<Switch>& switches);

  void forward(Time now, const Packet& packet, SwitchPort& ingress) override;
  void on_timer(Time now);

 private:
  struct Waiting {
    Packet packet;
    SwitchPort* ingress = nullptr;
    Time since;
  };

  struct Crossing {
    Packet packet;
    SwitchPort* ingress = nullptr;
    Time waited;
    uint32_t cells_to_come = 0;
    bool is_damaged = false;
  };

  // One priority of a port that faces a host. It grants to its VOQs in turn, for as long as less
  // than a window is on its way.
  struct Egress final : PortObserver {
    Egress(ScheduledFabric& owner, SwitchPort& out, Priority lane, Bytes most);
    void sending(Time now, const Packet& packet) override;
    void dropped(const Packet& packet) override;
    void add_waiting(Time now, Bytes change);
    void excuse_idle_time(Time now, Bytes frame);

    ScheduledFabric& fabric;
    SwitchPort& port;
    Priority priority;
    Bytes window;
    Bytes granted;    // and not yet put together; negative while credit in hand has been spent
    Bytes elsewhere;  // in its VOQs
    Time waiting_since;
    Bytes excusable;  // what the latest cells' headers have cost
    Fifo<uint32_t> asking;
  };

  struct Voq {
    Egress* egress;
    Switch* source;
    Time delay;     // to the egress
    Bytes balance;  // it starts with one credit in hand, so a lone packet does not wait
    Bytes asked{};  // as the egress knows it
    Fifo<Waiting> waiting{};
    Fifo<Crossing> crossing{};
    uint32_t first_crossing = 0;  // its number
  };

  struct CellLosses final : PortObserver {
    explicit CellLosses(ScheduledFabric& owner) : fabric(owner) {}
    void sending(Time /*now*/, const Packet& /*packet*/) override {}
    void dropped(const Packet& cell) override;

    ScheduledFabric& fabric;
  };

  struct Message {
    enum class Kind : uint8_t { request, grant, cell, lost_cell };
    Kind kind;
    uint32_t voq;
    uint32_t value;  // bytes, or the number of a cell's packet
  };

  struct Posted {
    Time at;
    uint64_t sequence;
    Message message;

    bool operator>(const Posted& other) const {
      return std::pair(at, sequence) > std::pair(other.at, other.sequence);
    }
  };

  uint32_t cells_in(Bytes frame) const;
  void take_in(Time now, const Packet& packet, SwitchPort& ingress);
  std::optional<uint32_t> voq_for(Switch& source, const Packet& packet);
  void post(Time at, const Message& message);
  void receive(Time now, const Message& message);
  void grant(Time now, Egress& egress);
  void dispatch(Time now, uint32_t id);
  void spray(Time now, Switch& at, const Packet& cell);
  void reassemble(Time now, const Message& cell);

  const Topology& topology_;
  ScheduledSettings settings_;
  Scheduler& scheduler_;
  Timer<ScheduledFabric> timer_;
  std::priority_queue<Posted, std::vector<Posted>, std::greater<>> posted_;
  uint64_t messages_posted_ = 0;
  Time round_trip_;
  CellLosses cell_losses_{*this};
  std::deque<Voq> voqs_;
  std::unordered_map<uint64_t, uint32_t> voq_ids_;
  std::unordered_map<uint64_t, Egress> egresses_;
  std::unordered_map<uint64_t, uint32_t> cells_sprayed_;  // by a switch, towards another
};

}  // namespace weir
