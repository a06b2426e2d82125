#pragma once

#include <deque>
#include <vector>

#include "weir/core/ids.h"
#include "weir/lab/net/frame_socket.h"

namespace weir::lab {

using FrameHandle = uint32_t;  // what Packet::handle holds

struct Frame {
  enum class Stage : uint8_t { elsewhere, inside_ovs, forwarded };

  FrameBytes bytes;
  // On its way into a switch: the port that it enters by, and the one that OVS sent it out of.
  Stage stage = Stage::elsewhere;
  PortId ingress = kNoPort;
  PortId egress = kNoPort;
  uint32_t serial = 0;
};

// The real frames that are in the fabric. Their buffers are reused.
class FrameStore {
 public:
  FrameHandle acquire() {
    if (unused_.empty()) {
      frames_.emplace_back();
      return size() - 1;
    }
    const FrameHandle handle = unused_.back();
    unused_.pop_back();
    return handle;
  }
  void release(FrameHandle handle) { unused_.push_back(handle); }

  Frame& operator[](FrameHandle handle) { return frames_[handle]; }
  bool any_in_use() const { return unused_.size() != frames_.size(); }
  FrameHandle size() const { return static_cast<FrameHandle>(frames_.size()); }

 private:
  std::deque<Frame> frames_;
  std::vector<FrameHandle> unused_;
};

}  // namespace weir::lab
