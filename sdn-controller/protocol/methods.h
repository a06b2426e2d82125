#pragma once

namespace weir::sdn {

// The calls that a source of telemetry makes. docs/reference/daemon.md is their reference. Each
// returns when its work has taken effect in OVS.
inline constexpr const char* kDescribe = "describe";
inline constexpr const char* kRoute = "route";
inline constexpr const char* kRound = "round";
// A round in two halves, for a source with a clock of its own.
inline constexpr const char* kDecide = "decide";
inline constexpr const char* kCommit = "commit";

}  // namespace weir::sdn
