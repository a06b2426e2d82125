#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weir {

// The least of a fixed number of keys, each of which can be replaced. A replacement takes no branch
// that depends on the keys, which makes it several times faster than a heap's.
template <class Key>
class WinnerTree {
 public:
  WinnerTree(size_t leaves, Key greatest) : keys_(2 * std::max<size_t>(1, leaves), greatest) {}

  const Key& least() const { return keys_[1]; }
  void set(size_t leaf, Key key) {
    Key* const keys = keys_.data();
    size_t at = keys_.size() / 2 + leaf;
    for (keys[at] = key; at > 1; keys[at /= 2] = key) key = std::min(key, Key(keys[at ^ 1U]));
  }

 private:
  std::vector<Key> keys_;
};

}  // namespace weir
