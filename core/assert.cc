#include "weir/core/assert.h"

#include <fmt/format.h>

#include "weir/core/error.h"

namespace weir {

void fail_assertion(const char* condition, const char* function) {
  throw RunError(fmt::format(
      "`{}` does not hold in {}; this is a fault in Weir, so please report it with your input",
      condition, function));
}

}  // namespace weir
