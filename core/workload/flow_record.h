#pragma once

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

struct FlowRecord {
  QpId qp;  // the fabric's number
  uint32_t iteration;
  Bytes size;
  Time start = kNever;
  Time end = kNever;
  Bytes delivered{};
};

}  // namespace weir
