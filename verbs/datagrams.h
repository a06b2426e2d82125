// Messages with descriptors on a Unix socket. Programs' side has it too, so it needs only libc.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>

#include "weir/verbs/protocol.h"

namespace weir::verbs {

inline constexpr size_t kMostDescriptors = 3;

struct Descriptors {
  std::array<int, kMostDescriptors> numbers{-1, -1, -1};
  size_t count = 0;
};

// For connect() and bind().
template <class Call>
int with_device_address(int socket, Call call) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::memcpy(address.sun_path, kSocketName.data(), kSocketName.size());
  return call(socket, reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + kSocketName.size()));
}

inline iovec part_of_message(const void* bytes, size_t size) {
  return {const_cast<void*>(bytes), size};
}

inline bool send_message(int socket, std::span<iovec> parts, std::span<const int> descriptors,
                         int flags = 0) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  if (!descriptors.empty()) {
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    auto* header = reinterpret_cast<cmsghdr*>(control.data());
    header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  ssize_t sent = 0;
  while ((sent = ::sendmsg(socket, &message, flags | MSG_NOSIGNAL)) < 0 && errno == EINTR) {
  }
  return sent >= 0;
}

// Returns its length, as recvmsg() does. The descriptors are the caller's to close.
inline ssize_t receive_message(int socket, std::span<iovec> parts, Descriptors& descriptors,
                               int flags = 0) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  message.msg_control = control.data();
  message.msg_controllen = CMSG_LEN(kMostDescriptors * sizeof(int));  // the kernel closes any more
  const ssize_t length = ::recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
  const cmsghdr* header = length < 0 ? nullptr : CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    descriptors.count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    std::memcpy(descriptors.numbers.data(), CMSG_DATA(header), descriptors.count * sizeof(int));
  }
  return length;
}

}  // namespace weir::verbs
