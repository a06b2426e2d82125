#include "weir/agent/daemon/nic/soft_roce.h"

#include <algorithm>

#include "weir/agent/net/rdma.h"

namespace weir::agent {

void SoftRocePairing::pair_new_queue_pairs(HostPrograms& programs, int interface_index) {
  const auto now = std::chrono::steady_clock::now();
  if (now < backoff_until_) return;
  QueuePairMaps& maps = programs.queue_pairs();
  const std::vector<QueuePairMaps::Stranger> strangers = maps.take_strangers();
  if (strangers.empty()) return;
  // Unless some are paired below. Traffic for queue pairs that do not exist must not keep us busy.
  backoff_until_ = now + std::chrono::milliseconds(100);

  const std::map<uint32_t, uint32_t> connected = connected_queue_pairs(interface_index);
  std::map<uint32_t, HostPrograms::Slot> slots;
  for (const HostPrograms::Slot slot : maps.in_use()) slots[maps[slot].own_qp] = slot;
  for (const auto& [peer, own_qp] : strangers) {
    if (!connected.contains(own_qp)) continue;
    if (const auto known = slots.find(own_qp); known != slots.end()) {
      // The kernel does not tell a peer's address, and the first that we saw may have been a
      // stray's.
      const std::vector<IpAddress>& peers = maps.peers(known->second);
      if (peers.size() < kMostPeerAddresses && std::ranges::count(peers, peer) == 0)
        maps.add_peer(known->second, peer);
    } else if (const auto slot = programs.add_queue_pair(
                   {peer, own_qp, connected.at(own_qp), std::nullopt, true})) {
      slots[own_qp] = *slot;
      backoff_until_ = now;
    }
  }
}

void SoftRocePairing::sweep(HostPrograms& programs, int interface_index) {
  QueuePairMaps& maps = programs.queue_pairs();
  std::vector<HostPrograms::Slot> slots = maps.in_use();
  std::erase_if(slots, [&](HostPrograms::Slot slot) { return maps[slot].is_soft_roce == 0; });
  if (slots.empty()) return;
  const std::map<uint32_t, uint32_t> connected = connected_queue_pairs(interface_index);
  for (const HostPrograms::Slot slot : slots) {
    const auto found = connected.find(maps[slot].own_qp);
    if (found == connected.end() || found->second != maps[slot].peer_qp) maps.remove(slot);
  }
}

}  // namespace weir::agent
