#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "weir/core/prefetch.h"
#include "weir/core/transport/transport.h"

namespace weir {

// Makes a fabric's transports, all of one kind, and owns them.
class TransportStore : Immovable {
 public:
  virtual ~TransportStore() = default;

  // The two ends of a connection are made one after the other.
  virtual Transport& create(const TransportPlace& place) = 0;
  // To receive data takes only the first line of a transport, and to send it three.
  void prefetch_state(QpId qp, bool sending_side) const {
    prefetch(block_ + qp * stride_, sending_side ? 192 : 64);
  }

 protected:
  const std::byte* block_ = nullptr;
  size_t stride_ = 0;
};

// It keeps them in one block, so that where one lies is known without first reading its queue pair.
template <class Kind>
class TransportBlock final : public TransportStore {
 public:
  explicit TransportBlock(size_t queue_pairs) : slots_(queue_pairs) {
    block_ = reinterpret_cast<const std::byte*>(slots_.data());
    stride_ = sizeof(Slot);
  }

  Transport& create(const TransportPlace& place) override {
    return slots_[place.qp].transport.emplace(place);
  }

 private:
  struct alignas(64) Slot {
    std::optional<Kind> transport;
  };

  std::vector<Slot> slots_;
};

}  // namespace weir
