#include "weir/os/fd.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "weir/core/error.h"

namespace weir::os {

void throw_errno(std::string_view doing) {
  throw RunError(fmt::format("cannot {}: {}", doing, std::generic_category().message(errno)));
}

}  // namespace weir::os
