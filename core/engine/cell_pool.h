#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <new>
#include <type_traits>
#include <vector>

#include "weir/core/immovable.h"

namespace weir {

// Memory for packets in flight, in cells of one cache line. One thread may take what another gives
// back, so each has a cache, and the caches trade whole bundles through the pool.
class CellPool : Immovable {
 public:
  struct alignas(64) Cell {
    std::array<std::byte, 64> bytes;
  };
  static constexpr size_t kBundle = 512;

  // The cell that was given back last is taken first, while it is still in the processor's cache.
  class Cache : Immovable {
   public:
    explicit Cache(CellPool& pool) : pool_(pool) {}

    template <class T, class... Members>
    T* make(const Members&... members) {
      static_assert(sizeof(T) <= sizeof(Cell) && std::is_trivially_destructible_v<T>);
      if (count_ == 0) [[unlikely]]
        refill();
      return new (cells_[--count_]) T{members...};
    }
    void give_back(void* cell) {
      if (count_ == cells_.size()) [[unlikely]]
        spill();
      cells_[count_++] = cell;
    }

   private:
    [[gnu::noinline]] void refill();
    [[gnu::noinline]] void spill();

    CellPool& pool_;
    size_t count_ = 0;
    std::array<void*, 2 * kBundle> cells_{};
  };

 private:
  std::mutex mutex_;
  std::vector<void*> unused_;
  std::vector<std::vector<Cell>> blocks_;
};

}  // namespace weir
