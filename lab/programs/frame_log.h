#pragma once

#include <unordered_map>

#include "weir/core/topology/routing.h"
#include "weir/core/workload/recording.h"

namespace weir::lab {

// The frames that hosts' kernels sent while one workload ran, for its recording.
class FrameLog {
 public:
  // The last that became of a request, at one host.
  struct Anchor {
    Recording::Event event;
    Time at;
  };

  void sent(Time now, const GuestFrame& frame, std::optional<Anchor> anchor);
  void forwarded(const Packet& packet, PortId egress);
  // Another frame has taken this handle.
  void forget(const Packet& packet) { under_way_.erase(packet.handle); }

  // `places` has each request's in the recording. None if there were too many.
  std::vector<Recording::Frame> frames(const Topology& topology, Time began,
                                       const std::vector<uint32_t>& places) const;
  bool is_full() const { return entries_.size() > Recording::kMostFrames; }

 private:
  struct Entry {
    Time at;
    GuestFrame frame;
    std::optional<Anchor> anchor;
    Path path;
  };

  std::vector<Entry> entries_;
  std::unordered_map<uint32_t, size_t> under_way_;  // by handle
};

}  // namespace weir::lab
