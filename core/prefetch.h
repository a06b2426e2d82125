#pragma once

#include <cstddef>

namespace weir {

// Asks the processor for the cache line at an address, which need not be valid.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

// For every line of an object that starts on one.
inline void prefetch(const void* object, size_t size) {
  constexpr size_t kCacheLine = 64;
  for (size_t offset = 0; offset < size; offset += kCacheLine) {
    prefetch(static_cast<const char*>(object) + offset);
  }
}

}  // namespace weir
