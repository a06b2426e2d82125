#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/core/wire/qp_numbers.h"

namespace weir {

// Between the model's packets and real frames. What the engine knows of a frame that has been
// through a host or through OVS, it knows from the frame's bytes alone.
class PacketCodec {
 public:
  PacketCodec(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs);

  // Data or an ACK as the transport makes it, with no DSCP and no ECN: those are for eBPF to set.
  // `contents` has what the model does not know, such as a key. An empty payload is made up.
  void encode(const Packet& packet, PortId from, const RoceFrame& contents,
              std::vector<uint8_t>& bytes) const;
  // Data, an ACK or a CNP as a host has sent it, and as far as switches have marked it.
  void encode_as_sent(const Packet& packet, PortId from, std::vector<uint8_t>& bytes) const;
  // Nothing if it is neither a pause frame nor for one of the run's queue pairs.
  std::optional<Packet> decode(std::span<const uint8_t> bytes) const;
  // Any IPv4 frame. Its destination is kNoPort if no NIC has that address.
  std::optional<Packet> decode_guest(std::span<const uint8_t> bytes) const;
  ProgramQpNumbers& program_numbers() { return program_numbers_; }

 private:
  RoceFrame frame_of(const Packet& packet, PortId from, RoceFrame frame) const;

  const Scenario& scenario_;
  std::span<const QueuePairSpec> queue_pairs_;
  std::vector<uint8_t> pattern_;
  ProgramQpNumbers program_numbers_;
};

// Whether the frame ends in the trailer of bpf/cc/telemetry.h.
bool has_telemetry(std::span<const uint8_t> bytes);

}  // namespace weir
