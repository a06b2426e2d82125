#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "weir/os/fd.h"

namespace weir::lab {

using FrameBytes = std::vector<uint8_t>;

// Whole Ethernet frames on one interface of the calling thread's namespace.
class PacketSocket {
 public:
  // It receives frames of `ether_type` after tc ingress has seen them, or with ETH_P_ALL, all of
  // them before. `name` is for messages.
  PacketSocket(int interface_index, uint16_t ether_type, size_t largest_frame, std::string name);

  void set_option(int level, int option, int value);
  // Sends straight to the driver, past qdiscs and tc egress.
  void bypass_qdisc();

  void send(std::span<const uint8_t> frame);
  // Waits for the next frame, within the usual bound.
  void receive(FrameBytes& frame);

  int fd() const { return socket_.get(); }
  // Closing waits some milliseconds in the kernel, so owners of many close them side by side.
  os::Fd release() { return std::move(socket_); }

 private:
  os::Fd socket_;
  size_t largest_frame_;
  std::string name_;
};

void close_together(std::vector<os::Fd> sockets);

}  // namespace weir::lab
