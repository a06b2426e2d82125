#pragma once

#include <poll.h>

#include "weir/core/wire/roce_frame.h"
#include "weir/lab/net/namespace.h"
#include "weir/lab/net/packet_socket.h"

namespace weir::test {

// Sends RoCE frames from "far" to "near", and reads what comes back.
class RocePeer {
 public:
  explicit RocePeer(const lab::NetworkNamespace& far) {
    const lab::NetworkNamespace::Visit visit(far);
    socket_.emplace(lab::SocketPlace{"far", 2048, 4096, "the peer"},
                    lab::PacketSocket::Role::host_cable);
  }

  void send(RoceFrame frame) {
    frame.destination_mac = {2, 0, 0, 0, 0, 1};
    frame.source_mac = {2, 0, 0, 0, 0, 2};
    frame.source_address = 0x0a000002;
    frame.destination_address = 0x0a000001;
    lab::FrameBytes bytes;
    encode_roce(frame, bytes);
    os::Deadline().wait(socket_->fd(), POLLOUT, "room to send");
    socket_->send_one(bytes);
  }

  void send(uint8_t opcode, uint32_t qp, uint8_t tos, uint16_t source_port = 50'000) {
    static const lab::FrameBytes payload(16);
    send({.tos = tos,
          .source_port = source_port,
          .opcode = opcode,
          .destination_qp = qp,
          .payload = payload});
  }

  // The next RoCE frame. Its payload lasts until the next call.
  RoceFrame receive() {
    for (int others = 0; others < 1000; ++others) {
      socket_->await(last_);
      if (const std::optional<RoceFrame> frame = decode_roce(last_.bytes)) return *frame;
    }
    throw std::runtime_error("no RoCE came");
  }
  const lab::FrameBytes& last_bytes() const { return last_.bytes; }

 private:
  std::optional<lab::PacketSocket> socket_;
  lab::IncomingFrame last_;
};

}  // namespace weir::test
