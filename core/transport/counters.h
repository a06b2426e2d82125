#pragma once

#include "weir/core/units.h"

namespace weir {

struct TransportCounters {
  uint64_t retransmissions = 0;
  uint64_t timeouts = 0;
  Bytes received;  // in order
};

}  // namespace weir
