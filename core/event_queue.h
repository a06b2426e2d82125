#pragma once

#include <array>
#include <deque>
#include <queue>
#include <vector>

#include "weir/core/event.h"

namespace weir {

// Pending events in order of time, and of scheduling within one instant. Nearly all fall within a
// link's delay, so those go on a timing wheel at constant cost, and only the rest in a heap.
class EventQueue : Pinned {
 public:
  struct Entry {
    Time at;
    Event* event;
  };

  // Not before the last event that was popped.
  void push(Time at, Event& event) {
    const int64_t slot = slot_of(at);
    if (slot <= slot_) {
      insert_current({at, &event});
    } else if (slot - slot_ < kSlots) {
      append(slot, {at, &event});
    } else {
      distant_.push({{at, &event}, distant_count_++});
    }
  }

  // kNever if there is none.
  Time next_time() {
    if (position_ == current_.size() && !advance()) return kNever;
    return current_[position_].at;
  }

  // The event that next_time() has just spoken of.
  Event& pop() { return *current_[position_++].event; }

 private:
  static constexpr int kSlotBits = 9;  // about half a nanosecond
  static constexpr int64_t kSlots = 8192;
  static constexpr size_t kWordBits = 64;

  // A slot's entries are a list of these, which are reused hottest first.
  struct Chunk {
    std::array<Entry, 15> entries;
    Chunk* next;
  };
  struct Slot {
    Chunk* first = nullptr;
    Chunk* last = nullptr;
    size_t in_last = 0;
  };
  struct Distant {
    Entry entry;
    uint64_t order;
    bool operator>(const Distant& other) const {
      return entry.at != other.entry.at ? entry.at > other.entry.at : order > other.order;
    }
  };

  static int64_t slot_of(Time at) { return at.count() >> kSlotBits; }
  static size_t index_of(int64_t slot) { return static_cast<size_t>(slot & (kSlots - 1)); }

  void append(int64_t slot_number, const Entry& entry) {
    Slot& slot = wheel_[index_of(slot_number)];
    if (slot.last == nullptr || slot.in_last == slot.last->entries.size()) extend(slot_number);
    slot.last->entries[slot.in_last++] = entry;
  }
  void extend(int64_t slot_number);
  void insert_current(const Entry& entry);
  bool advance();
  int64_t next_occupied_slot() const;
  void sort_current();

  int64_t slot_ = 0;  // whose entries are in `current_`
  size_t position_ = 0;
  std::vector<Entry> current_;
  std::vector<Entry> scratch_;
  std::vector<Slot> wheel_ = std::vector<Slot>(kSlots);
  std::array<uint64_t, kSlots / kWordBits> occupied_{};
  size_t occupied_count_ = 0;
  std::deque<Chunk> chunks_;
  Chunk* unused_ = nullptr;
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  uint64_t distant_count_ = 0;
};

}  // namespace weir
