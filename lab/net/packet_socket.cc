#include "weir/lab/net/packet_socket.h"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "weir/os/wait.h"

namespace weir::lab {

PacketSocket::PacketSocket(int interface_index, uint16_t ether_type, size_t largest_frame,
                           std::string name)
    : socket_(os::check(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        "open a packet socket")),
      largest_frame_(largest_frame),
      name_(std::move(name)) {
  set_option(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
  sockaddr_ll address{};
  address.sll_family = AF_PACKET;
  address.sll_protocol = htons(ether_type);
  address.sll_ifindex = interface_index;
  os::check(::bind(fd(), reinterpret_cast<sockaddr*>(&address), sizeof(address)),
            "bind to " + name_);
}

void PacketSocket::set_option(int level, int option, int value) {
  os::check(::setsockopt(fd(), level, option, &value, sizeof(value)), "set up " + name_);
}

void PacketSocket::bypass_qdisc() { set_option(SOL_PACKET, PACKET_QDISC_BYPASS, 1); }

void PacketSocket::send(std::span<const uint8_t> frame) {
  if (::send(fd(), frame.data(), frame.size(), 0) < 0) os::throw_errno("send a frame on " + name_);
}

void PacketSocket::receive(FrameBytes& frame) {
  frame.resize(largest_frame_);
  os::Deadline deadline;
  while (true) {
    // A veth nearly always delivers inside the send call, but the kernel does not promise it.
    const ssize_t length = ::recv(fd(), frame.data(), frame.size(), 0);
    if (length >= 0) {
      frame.resize(static_cast<size_t>(length));
      return;
    }
    if (errno != EAGAIN && errno != EINTR) os::throw_errno("receive a frame on " + name_);
    deadline.wait(fd(), POLLIN, "a frame to reach " + name_ + "; a filter may have dropped it");
  }
}

void close_together(std::vector<os::Fd> sockets) {
  constexpr size_t kMostThreads = 64;
  std::vector<std::jthread> closers;
  for (size_t first = 0; first < std::min(sockets.size(), kMostThreads); ++first) {
    closers.emplace_back([&sockets, first] {
      for (size_t i = first; i < sockets.size(); i += kMostThreads) sockets[i] = os::Fd();
    });
  }
}

}  // namespace weir::lab
