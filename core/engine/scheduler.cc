#include "weir/core/engine/scheduler.h"

#include <algorithm>
#include <bit>

namespace weir {

void Scheduler::run_until(Time end) {
  running_ = true;
  while (!stopped_ && (current_->first != nullptr || advance())) {
    Node* node = current_->first;
    const Time at = time_of(*node);
    if (at > end) break;
    current_->first = node->next;
    if (const Node* next = node->next) {
      prefetch(next->next);
      prefetch(next->target);
    }
    now_ = at;
    if (node->has_packet) {
      ++packets_delivered_;
      static_cast<PacketSink*>(node->target)->arrive(at, node->packet);
    } else {
      static_cast<Event*>(node->target)->fire(at);
    }
    node->next = std::exchange(unused_, node);
  }
  running_ = false;
}

void Scheduler::add_nodes() {
  constexpr size_t kBlock = 1024;
  for (Node& node : blocks_.emplace_back(kBlock)) node.next = std::exchange(unused_, &node);
}

void Scheduler::push_slowly(Time at, Node* node) {
  // An idle wheel has run ahead to its next event, and someone outside asks for an earlier one.
  if (slot_of(at) < slot_) rewind_to(slot_of(at));
  const int64_t ahead = slot_of(at) - slot_;
  if (ahead == 0) {
    insert_in_current(node);
  } else if (ahead < kSlots) {
    append(slot_of(at), node);
  } else {
    distant_.push({at, distant_count_++, node});
    admit_at_ = slot_of(distant_.top().at) - kSlots + 1;
  }
  if (!running_ && on_outside_call_) on_outside_call_(at);
}

void Scheduler::rewind_to(int64_t slot_number) {
  for (int64_t slot = slot_; slot < slot_ + kSlots; ++slot) {
    for (Node* node = std::exchange(wheel_[index_of(slot)], {}).first; node != nullptr;) {
      distant_.push({Time((slot << kSlotBits) + node->offset), distant_count_++, node});
      node = std::exchange(node->next, nullptr);
    }
  }
  occupied_ = {};
  admit_at_ = 0;
  move_to(slot_number);
}

void Scheduler::insert_in_current(Node* node) {
  Slot& slot = *current_;
  Node** link =
      slot.first != nullptr && slot.last->offset <= node->offset ? &slot.last->next : &slot.first;
  while (*link != nullptr && (*link)->offset <= node->offset) link = &(*link)->next;
  node->next = std::exchange(*link, node);
  if (node->next == nullptr) slot.last = node;
}

int64_t Scheduler::next_occupied_slot() const {
  for (int64_t slot = slot_ + 1; slot < slot_ + kSlots;) {
    const size_t index = index_of(slot);
    const uint64_t ahead = occupied_[index / kWordBits] >> (index % kWordBits);
    if (ahead != 0) return slot + std::countr_zero(ahead);
    slot += static_cast<int64_t>(kWordBits - index % kWordBits);
  }
  return distant_.empty() ? -1 : slot_of(distant_.top().at);
}

// Distant events join their slots before anything else can, which keeps the order of scheduling.
void Scheduler::admit_distant() {
  for (; !distant_.empty() && slot_of(distant_.top().at) - slot_ < kSlots; distant_.pop()) {
    append(slot_of(distant_.top().at), distant_.top().node);
  }
  admit_at_ = distant_.empty() ? INT64_MAX : slot_of(distant_.top().at) - kSlots + 1;
}

void Scheduler::move_to(int64_t slot_number) {
  slot_ = slot_number;
  if (slot_ >= admit_at_) admit_distant();
  const size_t index = index_of(slot_);
  current_ = &wheel_[index];
  occupied_[index / kWordBits] &= ~bit_of(index);
  latest_[index] = 0;
  if ((unsorted_[index / kWordBits] & bit_of(index)) != 0) sort_current();
}

bool Scheduler::advance() {
  const int64_t next = next_occupied_slot();
  if (next < 0) return false;
  move_to(next);
  if (looks_ahead_ && slot_ + 1 >= announced_until_) announce_slots();
  return true;
}

// Walks several slots' lists side by side, so that their waits for memory overlap.
void Scheduler::announce_slots() {
  constexpr int64_t kSideBySide = 8;
  constexpr int kDeepest = 48;  // more would push the first out of the cache again
  const int64_t first = std::max(slot_, announced_until_);
  announced_until_ = first + kSideBySide;
  std::array<const Node*, kSideBySide> cursors{};
  size_t count = 0;
  for (int64_t slot = first; slot < announced_until_; ++slot) {
    cursors[count] = wheel_[index_of(slot)].first;
    count += cursors[count] != nullptr ? 1 : 0;
    prefetch(wheel_[index_of(slot + kSideBySide)].first);
  }
  for (int depth = 0; depth < kDeepest && count > 0; ++depth) {
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const Node& node = *cursors[i];
      prefetch(node.next);
      if (node.has_packet) static_cast<const PacketSink*>(node.target)->expect(node.packet);
      cursors[kept] = node.next;
      kept += node.next != nullptr ? 1 : 0;
    }
    count = kept;
  }
}

void Scheduler::sort_current() {
  unsorted_[index_of(slot_) / kWordBits] &= ~bit_of(index_of(slot_));
  sorting_.clear();
  for (Node* node = current_->first; node != nullptr; node = node->next) {
    // The position keeps it stable, without the buffer that std::stable_sort would allocate.
    sorting_.emplace_back(uint64_t{node->offset} << 32U | sorting_.size(), node);
  }
  std::ranges::sort(sorting_, {}, &std::pair<uint64_t, Node*>::first);
  Node** link = &current_->first;
  for (const auto& [key, node] : sorting_) {
    *link = current_->last = node;
    link = &node->next;
  }
  *link = nullptr;
}

}  // namespace weir
