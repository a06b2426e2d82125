// The calls that an agent answers. docs/reference/agent-calls.md is their reference.
#pragma once

#include <chrono>

namespace weir::agent_calls {

inline constexpr const char* kStatus = "status";
inline constexpr const char* kTelemetry = "telemetry";
inline constexpr const char* kPolicy = "policy";
inline constexpr const char* kPace = "pace";
inline constexpr const char* kNic = "nic";
inline constexpr const char* kDcqcn = "dcqcn";
inline constexpr const char* kPair = "pair";
inline constexpr const char* kUnpair = "unpair";
inline constexpr const char* kDetach = "detach";

// How long limits last, unless a call says otherwise or renews them.
inline constexpr std::chrono::seconds kLease{10};

}  // namespace weir::agent_calls
