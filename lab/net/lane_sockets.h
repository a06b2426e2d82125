#pragma once

#include "weir/lab/net/data_path.h"
#include "weir/lab/net/frame_socket.h"

struct redirect_bpf;

namespace weir::lab {

// Opens the engine's sockets on the lanes of its trunk, in one network namespace. A host's cable
// has a packet socket either way: frames cross that singly, and AF_XDP would cost it one more copy.
class LaneSockets {
 public:
  // Throws MissingFeature if the kernel cannot do that with frames of this size.
  LaneSockets(EngineIo io, size_t largest_frame);

  std::unique_ptr<FrameSocket> open(const SocketPlace& place) const;

 private:
  std::unique_ptr<redirect_bpf, void (*)(redirect_bpf*)> redirect_;  // for AF_XDP
};

}  // namespace weir::lab
