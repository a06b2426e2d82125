#pragma once

#include <atomic>
#include <queue>
#include <vector>

#include "weir/core/assert.h"
#include "weir/core/engine/event.h"
#include "weir/core/engine/winner_tree.h"
#include "weir/core/engine/worker.h"

namespace weir {

class Channel;
class Engine;

// One node's clock and pending events. A node shares nothing with the others. It meets them only by
// the packets of its channels, and by reports to the coordinator.
//
// Its events have one order, whatever runs it: by time, then by source, and then in the order in
// which that source made them. The sources are its timers, each port's incoming channel, and each
// port's transmitter, in that order.
class Scheduler : Immovable {
 public:
  Scheduler(Engine& engine, NodeIndex index, uint32_t ports);

  NodeIndex index() const { return index_; }
  Time now() const;
  bool is_running() const { return is_running_; }
  // kNever if there is none. It leaves out mail that has not been collected.
  Time next_time() const {
    const uint64_t ahead = order_.least() >> kSourceBits;
    return ahead < kBeyondReach ? epoch_ + Time(static_cast<int64_t>(ahead)) : distant_time();
  }
  bool is_next_an_arrival() const {
    return order_.least() >> kSourceBits < kBeyondReach && source_of(order_.least()) - 1 < ports_;
  }
  uint64_t arrivals() const { return arrivals_; }
  // For traffic that has passed without events. Those who watch a node skip it while none comes.
  void count_arrival() { ++arrivals_; }

  // An event may be pending often, and is never cancelled.
  void schedule(Time at, Event& event);
  // The coordinator runs `handle` once no node has an earlier event left, and before any later
  // event of its own. Other nodes may have run on by then, unless the engine's horizon says that
  // they must not.
  void report(Time now, std::function<void(Time at)> handle);

  // Returns the new port's number.
  uint32_t add_port(PacketSink& receiver, Event& transmitter);
  void set_receiver(uint32_t port, PacketSink& receiver) { sources_[1 + port].target = &receiver; }
  // In place of the time that it had.
  void wake_transmitter(uint32_t port, Time at) {
    admit(at);
    set_time(1 + ports_ + port, at);
  }

  // For engines. This runs the events up to and including `last`, and returns how many there were.
  [[gnu::flatten]] uint32_t run_until(Time last, Worker& worker);
  // The part of that which runs no event: it posts what it has sent, and collects what has come.
  void exchange_mail(Worker& worker) {
    worker_ = &worker;
    post_mail();
    collect_mail();
  }

 private:
  friend Channel;

  // A key is a time since the epoch, and a source.
  static constexpr unsigned kSourceBits = 22;
  static constexpr uint64_t kBeyondReach = (uint64_t{1} << (64 - kSourceBits)) - 2;
  static constexpr uint64_t kNothing = UINT64_MAX;

  struct InFlight {
    InFlight* next;
    Time next_at;  // here, so that the next can be put in order while it is still being fetched
    Packet packet;
  };
  // What one channel has carried in one of its sender's turns.
  struct Mail {
    Mail* next;
    InFlight* first;
    InFlight* last;
    Time at;
    uint32_t port;
  };
  struct Source {
    Time at = kNever;
    void* target = nullptr;  // a PacketSink, or an Event
    InFlight* first = nullptr;
    InFlight* last = nullptr;
  };
  struct Pending {
    Time at;
    uint64_t sequence;
    Event* event;

    bool operator>(const Pending& other) const {
      return at != other.at ? at > other.at : sequence > other.sequence;
    }
  };

  static uint32_t source_of(uint64_t key) {
    return static_cast<uint32_t>(key & ((1U << kSourceBits) - 1));
  }
  void set_time(uint32_t source, Time at) {
    sources_[source].at = at;
    const uint64_t ahead = std::min(static_cast<uint64_t>((at - epoch_).count()), kBeyondReach);
    order_.set(source, at == kNever ? kNothing : ahead << kSourceBits | source);
  }
  void admit(Time at) {
    if (!is_running_) [[unlikely]]
      enter_from_outside();
    WEIR_ASSERT(at >= now_);
  }
  [[gnu::noinline]] void enter_from_outside();
  [[gnu::noinline]] Time distant_time() const;
  [[gnu::noinline]] void move_epoch();
  [[gnu::noinline]] void fire_timer();
  void receive(uint32_t source);
  void transmit(uint32_t source);
  // True if it was empty.
  bool add_to_mailbox(Mail& mail, bool has_company);
  void post_mail();
  void collect_mail();
  [[gnu::noinline]] void announce_packets(Time last) const;

  Time now_;
  Time epoch_;
  Worker* worker_ = nullptr;
  WinnerTree<uint64_t> order_;
  uint32_t ports_;
  bool is_running_ = false;
  std::vector<Source> sources_;
  Channel* loaded_channels_ = nullptr;
  uint64_t arrivals_ = 0;
  Engine& engine_;
  std::priority_queue<Pending, std::vector<Pending>, std::greater<>> timers_;
  uint64_t timers_set_ = 0;
  uint32_t ports_added_ = 0;
  // Other threads write to this line.
  alignas(64) std::atomic<Mail*> mailbox_ = nullptr;
  NodeIndex index_;
};

}  // namespace weir
