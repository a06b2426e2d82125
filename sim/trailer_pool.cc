#include "weir/sim/trailer_pool.h"

#include <bit>
#include <utility>

#include "weir/core/config/policy.h"

namespace weir::sim {
namespace {

constexpr uint32_t kSlotsAddedAtOnce = 16;

size_t chunk_of(uint32_t handle) { return static_cast<size_t>(std::bit_width(handle | 1U)) - 1; }

}  // namespace

void TrailerPool::append(NodeId host, Packet& packet, const weir_trailer& trailer) {
  FreeSlots& own = free_[host];
  if (own.spare == 0) own.spare = own.returned.exchange(0, std::memory_order_acquire);
  if (own.spare == 0) own.spare = grow(host);
  Slot& taken = slot(own.spare);
  taken.trailer = trailer;
  packet.handle = std::exchange(own.spare, taken.next_free);
  packet.set_size(packet.size() + kTelemetryTrailer);
}

weir_trailer TrailerPool::strip(Packet& packet) {
  if (packet.handle == 0) return {};
  const weir_trailer trailer = slot(packet.handle).trailer;
  give_back(std::exchange(packet.handle, 0));
  packet.set_size(packet.size() - kTelemetryTrailer);
  return trailer;
}

weir_trailer* TrailerPool::trailer_of(const Packet& packet) {
  return packet.handle == 0 ? nullptr : &slot(packet.handle).trailer;
}

void TrailerPool::dropped(const Packet& packet) {
  if (packet.handle != 0) give_back(packet.handle);
}

TrailerPool::Slot& TrailerPool::slot(uint32_t handle) {
  return chunks_[chunk_of(handle)][handle - std::bit_floor(handle)];
}

uint32_t TrailerPool::grow(NodeId host) {
  const std::scoped_lock lock(growing_);
  uint32_t top = 0;
  for (uint32_t i = 0; i < kSlotsAddedAtOnce; ++i) {
    const uint32_t handle = next_new_++;
    if (std::has_single_bit(handle))
      chunks_[chunk_of(handle)] = std::make_unique_for_overwrite<Slot[]>(handle);
    slot(handle) = {.trailer = {}, .owner = host, .next_free = std::exchange(top, handle)};
  }
  return top;
}

void TrailerPool::give_back(uint32_t handle) {
  Slot& given = slot(handle);
  std::atomic<uint32_t>& top = free_[given.owner].returned;
  uint32_t below = top.load(std::memory_order_relaxed);
  do {
    given.next_free = below;
  } while (!top.compare_exchange_weak(below, handle, std::memory_order_release,
                                      std::memory_order_relaxed));
}

}  // namespace weir::sim
