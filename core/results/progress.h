#pragma once

#include <functional>

#include "weir/core/units.h"

namespace weir {

struct Progress {
  Time now;
  double share_done;  // of the bytes, or of the time until the stop
};
using ProgressListener = std::function<void(const Progress&)>;

}  // namespace weir
