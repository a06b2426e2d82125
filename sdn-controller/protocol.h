// The JSON-RPC calls from the lab's port engine to its controller.
#pragma once

#include "weir/core/control/telemetry.h"
#include "weir/sdn-controller/ovs/json_rpc.h"

namespace weir::sdn {

// Each returns when its work has taken effect in OVS.
inline constexpr const char* kInstallFlows = "install_flows";  // []
inline constexpr const char* kSetLinks = "set_links";          // [ports, up]
inline constexpr const char* kDecide = "decide";               // [telemetry], gives decisions
inline constexpr const char* kCommit = "commit";  // []: the delay of the oldest round is over

Json encode_telemetry(const Telemetry& telemetry);
Telemetry decode_telemetry(const Json& message);
Json encode_decisions(const std::vector<Decision>& decisions);
std::vector<Decision> decode_decisions(const Json& message);

}  // namespace weir::sdn
