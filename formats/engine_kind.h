#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::formats {

// What runs a simulation. Both give the same result.
enum class EngineKind : uint8_t { native, ns3 };

// As --engine and run.json have them.
inline constexpr std::array<std::string_view, 2> kEngineNames{"native", "ns3"};

}  // namespace weir::formats
