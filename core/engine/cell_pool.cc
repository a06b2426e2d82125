#include "weir/core/engine/cell_pool.h"

#include <algorithm>

namespace weir {

void CellPool::Cache::refill() {
  const std::lock_guard lock(pool_.mutex_);
  std::vector<void*>& unused = pool_.unused_;
  if (unused.empty()) {
    for (Cell& cell : pool_.blocks_.emplace_back(kBundle)) unused.push_back(&cell);
  }
  std::copy(unused.end() - kBundle, unused.end(), cells_.begin());
  unused.resize(unused.size() - kBundle);
  count_ = kBundle;
}

void CellPool::Cache::spill() {
  const std::lock_guard lock(pool_.mutex_);
  pool_.unused_.insert(pool_.unused_.end(), cells_.begin(), cells_.begin() + kBundle);
  std::copy(cells_.begin() + kBundle, cells_.end(), cells_.begin());
  count_ = kBundle;
}

}  // namespace weir
