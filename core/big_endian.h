// Integers in network byte order, for wire formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace weir {

inline uint64_t load_big_endian(std::span<const uint8_t> bytes, size_t offset, size_t width) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes.subspan(offset, width)) value = (value << 8U) | byte;
  return value;
}

inline void store_big_endian(std::span<uint8_t> bytes, size_t offset, size_t width,
                             uint64_t value) {
  for (size_t i = width; i-- > 0; value >>= 8U) bytes[offset + i] = static_cast<uint8_t>(value);
}

}  // namespace weir
