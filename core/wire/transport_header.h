// Between the model's header and the opcode and fields of a real frame.
#pragma once

#include "weir/core/transport/rc/header.h"
#include "weir/core/wire/roce_frame.h"

namespace weir {

// Of data or an ACK. It leaves alone the frame's addresses, and what only a program can fill in.
void write_transport_header(const Packet& packet, RoceFrame& frame);
// Sets the packet's kind and header. False if the model has no such opcode.
bool read_transport_header(const RoceFrame& frame, Packet& packet);

}  // namespace weir
