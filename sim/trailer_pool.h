#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "weir/core/fabric/in_band_telemetry.h"
#include "weir/core/packet.h"

namespace weir::sim {

// The telemetry trailers of the packets in flight, by Packet::handle, since a packet has no room
// for one. A handle of 0 is none.
//
// Threads may use it at once, so long as each host and each packet is in one thread at a time. A
// slot always goes back to the host that took it, so a host has as many as it ever had in flight.
class TrailerPool final : public TrailerStore {
 public:
  explicit TrailerPool(size_t nodes) : free_(nodes) {}

  // These two also change the packet's size. Stripping a packet that has none gives zeros.
  void append(NodeId host, Packet& packet, const weir_trailer& trailer);
  weir_trailer strip(Packet& packet);

  weir_trailer* trailer_of(const Packet& packet) override;
  void dropped(const Packet& packet) override;

 private:
  struct alignas(64) Slot {
    weir_trailer trailer;
    NodeId owner;
    uint32_t next_free;
  };
  // Two stacks, linked through their slots. The host takes all of `returned` at once when it has no
  // `spare`. As nothing pops a single slot from `returned`, pushing has no ABA problem.
  struct FreeSlots {
    alignas(64) uint32_t spare = 0;
    alignas(64) std::atomic<uint32_t> returned = 0;
  };

  Slot& slot(uint32_t handle);
  // Gives the top of a new stack.
  uint32_t grow(NodeId host);
  void give_back(uint32_t handle);

  std::vector<FreeSlots> free_;  // by node
  // Chunk n has the handles from 2^n to before 2^(n+1), so no slot ever moves.
  std::array<std::unique_ptr<Slot[]>, 32> chunks_;
  std::mutex growing_;
  uint32_t next_new_ = 1;
};

}  // namespace weir::sim
