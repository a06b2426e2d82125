#include "weir/service/caller.h"

#include <fmt/format.h>
#include <sys/socket.h>

namespace weir::service {

Caller Caller::of_unix_socket(int socket, bool is_own_socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return {.name = "an unknown user"};
  return {.auth = is_own_socket ? Auth::user_of_own_socket : Auth::user,
          .name = fmt::format("user {} (process {})", peer.uid, peer.pid),
          .origin = std::to_string(peer.pid)};
}

}  // namespace weir::service
