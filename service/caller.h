#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace weir::service {

// Who is at the other end of a connection, as far as the connection proves it.
struct Caller {
  enum class Auth : uint8_t {
    none,                  // plain TCP, which any user of the machine can open
    certificate,           // from the authority, to a server that names no callers
    unlisted_certificate,  // to one that names others
    listed_certificate,
    user,                // of a Unix socket, which only its owner and root can open
    user_of_own_socket,  // of the one in the daemon's private folder
  };

  // By the credentials that the kernel took when it connected.
  static Caller of_unix_socket(int socket, bool is_own_socket);

  Auth auth = Auth::none;
  std::string name{};    // for logs: "user 0 (process 812)"
  std::string origin{};  // the process or the IP address, which its other connections share
  std::set<std::string> logged_methods{};
};

}  // namespace weir::service
