#pragma once

#include <cerrno>
#include <string_view>

namespace weir::agent {

// For advice, since a server may have only one of the two programs.
inline std::string_view command_name() {
  return std::string_view(program_invocation_short_name) == "weir" ? "weir agent" : "weir-agent";
}

}  // namespace weir::agent
