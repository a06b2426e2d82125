#include "weir/lab/programs/frame_log.h"

#include <algorithm>

namespace weir::lab {
namespace {

// OVS hashes such frames in its own way, so this looks for a hash that takes the model's switches
// the same way. The path may end early, where the frame was dropped.
uint32_t hash_for(Routing& routing, const Path& path, PortId destination) {
  constexpr uint32_t kMostTries = 4096;
  for (uint32_t hash = 0; hash < kMostTries; ++hash) {
    if (std::ranges::mismatch(path, routing.path(path.front(), destination, hash)).in1 ==
        path.end())
      return hash;
  }
  return 0;
}

}  // namespace

void FrameLog::sent(Time now, const GuestFrame& frame, std::optional<Anchor> anchor) {
  if (is_full()) return;
  under_way_[frame.packet.handle] = entries_.size();
  entries_.push_back({now, frame, anchor, {frame.nic}});
}

void FrameLog::forwarded(const Packet& packet, PortId egress) {
  if (const auto found = under_way_.find(packet.handle); found != under_way_.end())
    entries_[found->second].path.push_back(egress);
}

std::vector<Recording::Frame> FrameLog::frames(const Topology& topology, Time began,
                                               const std::vector<uint32_t>& places) const {
  std::vector<Recording::Frame> frames;
  if (is_full()) return frames;
  Routing routing(topology);
  std::map<std::pair<Path, PortId>, uint32_t> hashes;
  std::vector<Time> last_sent(topology.host_count(), began);
  for (const Entry& entry : entries_) {
    Recording::Frame& frame = frames.emplace_back(Recording::Frame{entry.frame, {}, {}});
    Packet& packet = frame.sent.packet;
    const auto [known, is_new] = hashes.try_emplace({entry.path, packet.destination});
    if (is_new) known->second = hash_for(routing, entry.path, packet.destination);
    packet.path_hash = known->second;
    Time ready = std::exchange(last_sent[topology.port(entry.frame.nic).node], entry.at);
    if (entry.anchor && entry.anchor->at > ready) {
      ready = entry.anchor->at;
      frame.after = {places[entry.anchor->event.request], entry.anchor->event.is_arrival};
    }
    frame.pause = entry.at - ready;
  }
  return frames;
}

}  // namespace weir::lab
