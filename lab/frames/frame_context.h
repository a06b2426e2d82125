#pragma once

#include "weir/core/wire/packet_codec.h"
#include "weir/lab/frames/frame_store.h"
#include "weir/lab/frames/reduction_check.h"

namespace weir::lab {

// What the parts of a lab that handle frames have in common.
struct FrameContext {
  const Scenario& scenario;
  std::span<const QueuePairSpec> queue_pairs;
  size_t largest_frame;
  PacketCodec codec;
  ReductionCheck& reductions;
  FrameStore frames{};
  // Read from a NIC's cable, and yet to be handed to that NIC.
  std::vector<std::pair<PortId, Packet>> guests{};
};

}  // namespace weir::lab
