#pragma once

#include <filesystem>
#include <stop_token>
#include <thread>

#include "weir/os/fd.h"

namespace weir::lab {

// Stands between ovs-vswitchd and ovsdb-server. ovs-vswitchd stops serving the userspace datapath
// when it loses its database, where a switch chip would go on forwarding. So when the server dies
// this keeps the connection open, and closes it only once there is a new server to reconnect to.
class DatabaseRelay {
 public:
  DatabaseRelay(const std::filesystem::path& own_socket, std::filesystem::path server_socket);

 private:
  void serve(const std::stop_token& stop) const;
  void relay(const std::stop_token& stop, os::Fd client) const;

  std::filesystem::path server_socket_;
  os::Fd listener_;
  std::jthread thread_;
};

}  // namespace weir::lab
