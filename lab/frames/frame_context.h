#pragma once

#include "weir/core/wire/packet_codec.h"
#include "weir/lab/frames/frame_store.h"
#include "weir/lab/frames/guest_listener.h"
#include "weir/lab/frames/reduction_check.h"

namespace weir::lab {

// That programs can have at once, where hosts run any.
inline constexpr uint32_t kProgramConnections = 2048;

// A program's WRITE may have both a RETH and an immediate in one full frame.
inline size_t largest_lab_frame(const TransportSettings& transport) {
  return static_cast<size_t>((transport.largest_frame() + kImmediateHeader).count());
}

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
  GuestListener* guest_listener = nullptr;
  // These two pass a frame between a program's device and its NIC, within one call.
  const RoceFrame* outgoing = nullptr;
  FrameBytes arrived{};
};

}  // namespace weir::lab
