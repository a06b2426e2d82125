#pragma once

#include <vector>

#include "weir/core/transport/transport_store.h"

namespace weir {

// A queue pair as its NIC sees it.
struct alignas(64) QueuePair {
  enum class Place : uint8_t { idle, ready, parked };

  Transport* transport = nullptr;
  Rate rate;
  Bytes window;
  Time review = kNever;
  Time last_start;
  Time due;  // by its pace
  Time parked_until;
  uint16_t last_frame_bytes = 0;
  Priority priority = 0;
  Place place = Place::idle;
  PortId nic = kNoPort;
};

// A fabric's queue pairs. Each is touched only by its own host.
class QueuePairTable {
 public:
  QueuePairTable(size_t count, const TransportStore& transports)
      : pairs_(count), transports_(transports) {}

  QueuePair& operator[](QpId qp) { return pairs_[qp]; }
  const QueuePair& operator[](QpId qp) const { return pairs_[qp]; }
  void prefetch_state(QpId qp, bool sending_side) const {
    prefetch(pairs_.data() + qp);
    transports_.prefetch_state(qp, sending_side);
  }

 private:
  std::vector<QueuePair> pairs_;
  const TransportStore& transports_;
};

}  // namespace weir
