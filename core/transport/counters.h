#pragma once

#include "weir/core/units.h"

namespace weir {

struct TransportCounters {
  uint64_t retransmissions = 0;
  uint64_t timeouts = 0;
  Bytes received;  // in order

  TransportCounters& operator+=(const TransportCounters& other) {
    retransmissions += other.retransmissions;
    timeouts += other.timeouts;
    received += other.received;
    return *this;
  }
};

}  // namespace weir
