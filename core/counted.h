#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace weir {

// "1 host", "2 hosts", or with an ending of "es", "2 switches".
inline std::string counted(size_t count, std::string_view thing, std::string_view ending = "s") {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : ending);
}

}  // namespace weir
