#pragma once

#include <unordered_map>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir::sdn {

// What is known of each flow. It forgets those that are long gone, so that a daemon stays small.
template <class Known>
class FlowMemory {
 public:
  struct Entry {
    Known known{};
    Time last_seen{};
  };

  explicit FlowMemory(Time interval) : span_(interval * kIntervalsRemembered) {}

  Entry& operator[](QpId flow) { return entries_[flow]; }
  const Known* find(QpId flow) const {
    const auto found = entries_.find(flow);
    return found == entries_.end() ? nullptr : &found->second.known;
  }

  // It looks only when it has doubled, so this is cheap to call every round.
  void forget_old(Time now) {
    if (entries_.size() <= 2 * size_when_swept_) return;
    std::erase_if(entries_, [&](const auto& flow) { return now - flow.second.last_seen > span_; });
    size_when_swept_ = entries_.size();
  }

 private:
  static constexpr int kIntervalsRemembered = 10'000;

  Time span_;
  std::unordered_map<QpId, Entry> entries_;
  size_t size_when_swept_ = 0;
};

}  // namespace weir::sdn
