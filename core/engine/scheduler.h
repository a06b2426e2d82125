#pragma once

#include <array>

#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "weir/core/engine/event.h"
#include "weir/core/prefetch.h"

namespace weir {

// Pending events and packets in flight, in order of time, and of scheduling within one instant;
// backends agree because of that order. A backend decides when to run them.
//
// Nearly all fall within a link's delay, so those go on a timing wheel at constant cost, and only
// the rest in a heap.
class Scheduler : Pinned {
 public:
  // Neither may be before the present event. An event may be pending often, and is never cancelled.
  void schedule(Time at, Event& event) { push(at, take_node(&event, false)); }
  void deliver(Time at, PacketSink& sink, const Packet& packet) {
    Node* node = take_node(&sink, true);
    node->packet = packet;
    push(at, node);
  }

  // Runs what is due by `end`, unless stopped.
  [[gnu::flatten]] void run_until(Time end);
  // No event fires after the present one.
  void stop() { stopped_ = true; }
  bool is_stopped() const { return stopped_; }
  // Of the present event, or of the last.
  Time now() const { return now_; }
  uint64_t packets_delivered() const { return packets_delivered_; }
  // kNever if there is none.
  Time next_time() {
    if (current_->first == nullptr && !advance()) return kNever;
    return time_of(*current_->first);
  }

  // Fetches coming packets from memory, and tells their sinks of them. That pays only for a run
  // whose state does not fit the processor's cache.
  void look_ahead() { looks_ahead_ = true; }

  // Hears of what is scheduled from outside run_until(), for a backend that must be woken for it.
  void on_outside_call(std::function<void(Time at)> listener) {
    on_outside_call_ = std::move(listener);
  }

 private:
  static constexpr int kSlotBits = 10;  // about a nanosecond
  static constexpr int64_t kSlots = 4096;
  static constexpr size_t kWordBits = 64;

  // One cache line. Nodes are reused hottest first.
  struct alignas(64) Node {
    Node* next;
    void* target;     // an Event, or a PacketSink
    uint16_t offset;  // its time, from the start of its slot
    bool has_packet;
    Packet packet;
  };
  static_assert(sizeof(Node) == 64);
  struct Slot {
    Node* first = nullptr;
    Node* last = nullptr;
  };
  struct Distant {
    Time at;
    uint64_t order;
    Node* node;
    bool operator>(const Distant& other) const {
      return at != other.at ? at > other.at : order > other.order;
    }
  };

  static int64_t slot_of(Time at) { return at.count() >> kSlotBits; }
  static size_t index_of(int64_t slot) { return static_cast<size_t>(slot & (kSlots - 1)); }
  static uint64_t bit_of(size_t index) { return uint64_t{1} << (index % kWordBits); }
  Time time_of(const Node& node) const { return Time((slot_ << kSlotBits) + node.offset); }

  Node* take_node(void* target, bool has_packet) {
    if (unused_ == nullptr) [[unlikely]]
      add_nodes();
    Node* node = std::exchange(unused_, unused_->next);
    node->next = nullptr;
    node->target = target;
    node->has_packet = has_packet;
    return node;
  }
  void push(Time at, Node* node) {
    node->offset = static_cast<uint16_t>(at.count() & ((1 << kSlotBits) - 1));
    const int64_t ahead = slot_of(at) - slot_;
    if (ahead > 0 && ahead < kSlots && running_) [[likely]] {
      append(slot_of(at), node);
    } else {
      push_slowly(at, node);
    }
  }
  void append(int64_t slot_number, Node* node) {
    const size_t index = index_of(slot_number);
    Slot& slot = wheel_[index];
    // No branches here: which way they went would be anyone's guess.
    *(slot.first == nullptr ? &slot.first : &slot.last->next) = node;
    slot.last = node;
    occupied_[index / kWordBits] |= bit_of(index);
    unsorted_[index / kWordBits] |= node->offset < latest_[index] ? bit_of(index) : 0;
    latest_[index] = node->offset;
  }
  [[gnu::noinline]] void add_nodes();
  [[gnu::noinline]] void push_slowly(Time at, Node* node);
  void insert_in_current(Node* node);
  void rewind_to(int64_t slot_number);
  int64_t next_occupied_slot() const;
  [[gnu::noinline]] void admit_distant();
  void move_to(int64_t slot_number);
  bool advance();
  [[gnu::noinline]] void announce_slots();
  [[gnu::noinline]] void sort_current();

  bool running_ = false;
  bool stopped_ = false;
  bool looks_ahead_ = false;
  int64_t announced_until_ = 0;  // a slot
  Time now_;
  uint64_t packets_delivered_ = 0;
  int64_t slot_ = 0;
  // When slot_ reaches this, the first distant event joins the wheel.
  int64_t admit_at_ = INT64_MAX;
  Node* unused_ = nullptr;
  std::vector<Slot> wheel_ = std::vector<Slot>(kSlots);
  Slot* current_ = wheel_.data();  // slot_'s, which is sorted
  std::array<uint64_t, kSlots / kWordBits> occupied_{};
  std::array<uint64_t, kSlots / kWordBits> unsorted_{};
  std::array<uint16_t, kSlots> latest_{};
  std::vector<std::vector<Node>> blocks_;
  std::vector<std::pair<uint64_t, Node*>> sorting_;
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  uint64_t distant_count_ = 0;
  std::function<void(Time)> on_outside_call_;
};

// Calls `owner.ring(now)` at the earliest time asked for since it last rang. The owner then works
// out what is due and asks again, so a deadline that moves later costs no event.
template <class Owner>
class Alarm final : Event {
 public:
  Alarm(Scheduler& scheduler, Owner& owner) : scheduler_(scheduler), owner_(owner) {}

  void ring_by(Time at) {
    if (at >= due_) return;
    due_ = at;
    scheduler_.schedule(at, *this);
  }

 private:
  void fire(Time now) override {
    if (now != due_) return;
    due_ = kNever;
    owner_.ring(now);
  }

  Scheduler& scheduler_;
  Owner& owner_;
  Time due_ = kNever;
};

}  // namespace weir
