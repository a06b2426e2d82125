#include "weir/core/wire/transport_header.h"

#include <algorithm>
#include <array>

#include "weir/core/assert.h"

namespace weir {
namespace {

constexpr uint8_t kAckWithoutCredits = 0x1f;

struct OpcodeRow {
  Opcode opcode;
  RdmaOperation operation;
  bool first;
  bool last;
  bool has_immediate = false;
  bool is_response = false;
};

constexpr auto kDataOpcodes = std::to_array<OpcodeRow>({
    {kWriteMiddle, RdmaOperation::write, false, false},
    {kWriteFirst, RdmaOperation::write, true, false},
    {kWriteLast, RdmaOperation::write, false, true},
    {kWriteOnly, RdmaOperation::write, true, true},
    {kWriteLastWithImmediate, RdmaOperation::write, false, true, true},
    {kWriteOnlyWithImmediate, RdmaOperation::write, true, true, true},
    {kSendMiddle, RdmaOperation::send, false, false},
    {kSendFirst, RdmaOperation::send, true, false},
    {kSendLast, RdmaOperation::send, false, true},
    {kSendOnly, RdmaOperation::send, true, true},
    {kSendLastWithImmediate, RdmaOperation::send, false, true, true},
    {kSendOnlyWithImmediate, RdmaOperation::send, true, true, true},
    {kReadRequest, RdmaOperation::read, true, true},
    {kReadResponseMiddle, RdmaOperation::read, false, false, false, true},
    {kReadResponseFirst, RdmaOperation::read, true, false, false, true},
    {kReadResponseLast, RdmaOperation::read, false, true, false, true},
    {kReadResponseOnly, RdmaOperation::read, true, true, false, true},
    {kDatagram, RdmaOperation::datagram, true, true},
    {kDatagramWithImmediate, RdmaOperation::datagram, true, true, true},
});

Opcode data_opcode(const RcHeader& header) {
  const auto* found = std::ranges::find_if(kDataOpcodes, [&](const OpcodeRow& row) {
    return row.operation == header.operation && row.first == header.first &&
           row.last == header.last && row.has_immediate == header.has_immediate &&
           row.is_response == header.is_response;
  });
  WEIR_ASSERT(found != kDataOpcodes.end());
  return found->opcode;
}

}  // namespace

void write_transport_header(const Packet& packet, RoceFrame& frame) {
  const auto header = packet.header<RcHeader>();
  frame.opcode = packet.kind == PacketKind::data ? data_opcode(header) : kAcknowledge;
  frame.ack_requested = header.ack_requested;
  frame.psn = header.psn;
  frame.dma_length = header.message_bytes;
  frame.syndrome = header.nak ? header.syndrome : kAckWithoutCredits;
  frame.msn = header.messages_done;
}

bool read_transport_header(const RoceFrame& frame, Packet& packet) {
  RcHeader header{.psn = frame.psn,
                  .message_bytes = frame.dma_length,
                  .messages_done = frame.msn,
                  .payload_bytes = static_cast<uint16_t>(frame.payload.size()),
                  .ack_requested = frame.ack_requested};
  if (frame.opcode == kCongestionNotification) {
    packet.kind = PacketKind::cnp;
  } else if (frame.opcode == kAcknowledge) {
    packet.kind = PacketKind::ack;
    header.nak = frame.syndrome > kAckWithoutCredits;
    if (header.nak) header.syndrome = frame.syndrome;
  } else {
    const auto* row = std::ranges::find(kDataOpcodes, frame.opcode, &OpcodeRow::opcode);
    if (row == kDataOpcodes.end()) return false;
    packet.kind = PacketKind::data;
    header.operation = row->operation;
    header.first = row->first;
    header.last = row->last;
    header.has_immediate = row->has_immediate;
    header.is_response = row->is_response;
  }
  packet.set_header(header);
  return true;
}

}  // namespace weir
