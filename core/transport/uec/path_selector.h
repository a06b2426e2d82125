#pragma once

#include <algorithm>
#include <vector>

#include "weir/core/fifo.h"

namespace weir {

// Picks each packet's entropy value, and so its path. A value that came back without a mark is used
// again. Otherwise it takes the values in turn, and passes over one for as many turns as its last
// trouble earned it.
class PathSelector {
 public:
  enum class News : uint8_t { clear = 0, congested = 1, lost = 15 };

  explicit PathSelector(uint32_t paths) : paths_(paths) {}

  uint8_t next() {
    if (!proven_.empty()) return proven_.pop();
    for (;;) {
      const uint32_t value = turn_++ % paths_;
      if (penalties_.empty() || penalties_[value] == 0) return static_cast<uint8_t>(value);
      --penalties_[value];
    }
  }

  void learn(uint8_t value, News news) {
    if (news == News::clear) {
      if (proven_.size() == paths_) proven_.drop_front();
      proven_.push(value);
    } else {
      penalties_.resize(paths_);
      penalties_[value] = std::max(penalties_[value], static_cast<uint8_t>(news));
    }
  }

 private:
  uint32_t paths_;
  uint32_t turn_ = 0;
  Fifo<uint8_t> proven_;
  std::vector<uint8_t> penalties_;
};

}  // namespace weir
