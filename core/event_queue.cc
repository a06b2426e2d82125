#include "weir/core/event_queue.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace weir {

void EventQueue::extend(int64_t slot_number) {
  const size_t index = index_of(slot_number);
  Slot& slot = wheel_[index];
  Chunk* chunk =
      unused_ != nullptr ? std::exchange(unused_, unused_->next) : &chunks_.emplace_back();
  if (slot.last == nullptr) {
    slot.first = chunk;
    occupied_[index / kWordBits] |= uint64_t{1} << (index % kWordBits);
    ++occupied_count_;
  } else {
    slot.last->next = chunk;
  }
  slot.last = chunk;
  slot.in_last = 0;
}

void EventQueue::insert_current(const Entry& entry) {
  const auto pending = current_.begin() + static_cast<ptrdiff_t>(position_);
  current_.insert(std::ranges::upper_bound(pending, current_.end(), entry.at, {}, &Entry::at),
                  entry);
}

int64_t EventQueue::next_occupied_slot() const {
  for (int64_t slot = slot_ + 1;;) {
    const size_t index = index_of(slot);
    const uint64_t ahead = occupied_[index / kWordBits] >> (index % kWordBits);
    if (ahead != 0) return slot + std::countr_zero(ahead);
    slot += static_cast<int64_t>(kWordBits - index % kWordBits);
  }
}

bool EventQueue::advance() {
  if (occupied_count_ == 0 && distant_.empty()) return false;
  slot_ = occupied_count_ != 0 ? next_occupied_slot() : slot_of(distant_.top().entry.at);
  // These join their slots before anything else can, which keeps the order of scheduling.
  for (; !distant_.empty() && slot_of(distant_.top().entry.at) - slot_ < kSlots; distant_.pop()) {
    append(slot_of(distant_.top().entry.at), distant_.top().entry);
  }

  const size_t index = index_of(slot_);
  const Slot slot = std::exchange(wheel_[index], {});
  occupied_[index / kWordBits] &= ~(uint64_t{1} << (index % kWordBits));
  --occupied_count_;
  current_.clear();
  position_ = 0;
  for (const Chunk* chunk = slot.first; chunk != slot.last; chunk = chunk->next) {
    current_.insert(current_.end(), chunk->entries.begin(), chunk->entries.end());
  }
  for (size_t i = 0; i < slot.in_last; ++i) current_.push_back(slot.last->entries[i]);
  slot.last->next = std::exchange(unused_, slot.first);
  if (!std::ranges::is_sorted(current_, {}, &Entry::at)) sort_current();
  return true;
}

// Stable, and without the buffer that std::stable_sort would allocate.
void EventQueue::sort_current() {
  constexpr size_t kFew = 40;
  if (current_.size() <= kFew) {
    for (size_t i = 1; i < current_.size(); ++i) {
      const Entry entry = current_[i];
      size_t j = i;
      for (; j > 0 && current_[j - 1].at > entry.at; --j) current_[j] = current_[j - 1];
      current_[j] = entry;
    }
    return;
  }
  constexpr size_t kOffsets = size_t{1} << kSlotBits;
  const auto offset = [](const Entry& entry) {
    return static_cast<size_t>(entry.at.count()) % kOffsets;
  };
  std::array<uint32_t, kOffsets> starts{};
  for (const Entry& entry : current_) ++starts[offset(entry)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  scratch_.resize(current_.size());
  for (const Entry& entry : current_) scratch_[starts[offset(entry)]++] = entry;
  std::swap(current_, scratch_);
}

}  // namespace weir
