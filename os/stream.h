#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "weir/os/fd.h"
#include "weir/os/wait.h"

namespace weir::os {

// A Unix stream socket. Errors name its peer.
class Stream {
 public:
  Stream(Fd socket, std::string peer) : socket_(std::move(socket)), peer_(std::move(peer)) {}
  // Waits for the server to start listening.
  static Stream connect(const std::filesystem::path& path, const std::string& peer);
  // Nothing if no server is listening now.
  static std::optional<Stream> try_connect(const std::filesystem::path& path,
                                           const std::string& peer);

  void write(std::string_view bytes, Deadline& deadline);
  void write(std::string_view bytes) {
    Deadline deadline;
    write(bytes, deadline);
  }
  // Appends what has arrived, without waiting. False if nothing had. Throws if the peer is gone.
  bool read_available(std::string& buffer);
  void read_more(std::string& buffer, Deadline& deadline);

  int fd() const { return socket_.get(); }
  const std::string& peer() const { return peer_; }

 private:
  Fd socket_;
  std::string peer_;
};

std::pair<Fd, Fd> socket_pair();
Fd listen_on(const std::filesystem::path& path);

}  // namespace weir::os
