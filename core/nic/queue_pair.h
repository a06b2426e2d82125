#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "weir/core/transport/transport.h"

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

// A fabric's queue pairs, and their transports in one block; so that where a transport lies is
// known, and it can be prefetched, without first reading its queue pair.
class QueuePairTable {
 public:
  explicit QueuePairTable(size_t count) : pairs_(count) {}

  // `make(qp, place)` constructs a transport in a std::optional, or leaves it empty.
  template <class Kind, class Maker>
  void create_transports(Maker make) {
    struct alignas(64) Place {
      std::optional<Kind> transport;
    };
    const auto block = std::make_shared<std::vector<Place>>(pairs_.size());
    for (QpId qp = 0; qp < pairs_.size(); ++qp) {
      std::optional<Kind>& transport = (*block)[qp].transport;
      make(qp, transport);
      if (transport) pairs_[qp].transport = &*transport;
    }
    transports_ = {block, reinterpret_cast<const std::byte*>(block->data())};
    stride_ = sizeof(Place);
    transport_size_ = sizeof(Kind);
  }

  QueuePair& operator[](QpId qp) { return pairs_[qp]; }
  const QueuePair& operator[](QpId qp) const { return pairs_[qp]; }
  // To receive data takes only the first line of a transport.
  void prefetch_state(QpId qp, bool sending_side) const {
    prefetch(pairs_.data() + qp);
    prefetch(transports_.get() + qp * stride_, sending_side ? transport_size_ : 1);
  }

 private:
  std::vector<QueuePair> pairs_;
  std::shared_ptr<const std::byte> transports_;
  size_t stride_ = 0;
  size_t transport_size_ = 0;
};

}  // namespace weir
