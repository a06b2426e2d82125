// Bounds on a scenario, which importers keep to as well.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weir/core/units.h"

namespace weir::formats {

inline constexpr Time kLongestTime = 3600_s;
inline constexpr Rate kSlowestLink = 1_Gbps;
inline constexpr Rate kFastestLink = 1600_Gbps;
inline constexpr Bytes kLargestBuffer = 64_GB;
inline constexpr uint32_t kMostHosts = 65'536;
inline constexpr uint64_t kMostLinks = 262'144;
inline constexpr uint32_t kMostSwitches = 8192;
inline constexpr size_t kLongestPortName = 64;
inline constexpr uint32_t kMostNics = 16;  // of a host, in the standard shapes
inline constexpr Rate kFastestDomain = 100'000_Gbps;
inline constexpr Bytes kLargestSize = 1000_GB;
inline constexpr size_t kMostSizes = 64;  // of a sweep
inline constexpr double kMostConnections = 5e6;
inline constexpr double kMostUses = 20e6;  // of a connection by a distinct call

}  // namespace weir::formats
