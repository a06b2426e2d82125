// A program's end of the socket. It needs only libc.
#pragma once

#include <unistd.h>

#include "weir/verbs/datagrams.h"

namespace weir::verbs {

// -1 outside a lab's host.
inline int connect_to_device() {
  const int socket = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (socket < 0 || with_device_address(socket, ::connect) == 0) return socket;
  ::close(socket);
  return -1;
}

struct Extras {
  std::span<const std::byte> tail{};
  std::span<const int> given{};
  int* received = nullptr;  // the descriptor that comes with the reply
  bool heeds_signals = false;
};

template <class Kind>
bool tell_device(int socket, const Kind& request, const Extras& extras = {}) {
  const uint32_t code = kRequestCode<Kind>;
  std::array parts{part_of_message(&code, sizeof(code)), part_of_message(&request, sizeof(request)),
                   part_of_message(extras.tail.data(), extras.tail.size())};
  return send_message(socket, parts, extras.given);
}

// Returns an errno, which is EIO once the lab has gone. The wait ends with the lab's process.
template <class Kind>
int ask_device(int socket, const Kind& request, typename Kind::Reply& reply,
               const Extras& extras = {}) {
  if (!tell_device(socket, request, extras)) return EIO;
  int32_t error = 0;
  std::array parts{part_of_message(&error, sizeof(error)), part_of_message(&reply, sizeof(reply))};
  Descriptors descriptors;
  ssize_t length = 0;
  while ((length = receive_message(socket, parts, descriptors)) < 0 && errno == EINTR) {
    if (extras.heeds_signals) return EINTR;
  }
  if (length <= 0) return EIO;
  if (error != 0 || extras.received == nullptr) return error;
  *extras.received = descriptors.numbers[0];
  return descriptors.count == 1 ? 0 : EMFILE;
}

}  // namespace weir::verbs
