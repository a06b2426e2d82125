#pragma once

#include "weir/core/units.h"

namespace weir {

struct LinkSpec {
  Rate rate = 100_Gbps;
  Time delay = 1_us;
};

}  // namespace weir
