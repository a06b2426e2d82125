// The calls that a switch's agent answers.
#pragma once

namespace weir::switch_calls {

inline constexpr const char* kDescribe = "describe";
inline constexpr const char* kRead = "read";
inline constexpr const char* kWrite = "write";

// What `write` says of each change that it does not refuse.
inline constexpr const char* kWritten = "written";
inline constexpr const char* kProposed = "proposed";

}  // namespace weir::switch_calls
