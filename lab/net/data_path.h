// The ways in which frames get between the kernel, the port engine and OVS.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::lab {

enum class EngineIo : uint8_t { socket, af_xdp };
inline constexpr std::array<std::string_view, 2> kEngineIoNames{"socket", "af-xdp"};

enum class OvsPorts : uint8_t { tap, af_xdp };
inline constexpr std::array<std::string_view, 2> kOvsPortsNames{"tap", "af-xdp"};

struct DataPath {
  EngineIo engine = EngineIo::socket;
  OvsPorts ovs = OvsPorts::tap;

  std::string_view engine_name() const { return kEngineIoNames[static_cast<size_t>(engine)]; }
  std::string_view ovs_name() const { return kOvsPortsNames[static_cast<size_t>(ovs)]; }
};

// What OVS's AF_XDP ports carry, in their one page for each frame.
inline constexpr size_t kLargestOvsXdpFrame = 3400;

}  // namespace weir::lab
