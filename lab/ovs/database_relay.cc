#include "weir/lab/ovs/database_relay.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "weir/os/stream.h"

namespace weir::lab {
namespace {

constexpr int kSliceMs = 20;

// Passes on what has arrived at `from`; or discards it, if `to` is -1. False if `from` has closed.
bool pass_on(const std::stop_token& stop, int from, int to) {
  std::array<char, 65536> chunk;
  const ssize_t count = ::recv(from, chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
  for (ssize_t done = 0; to >= 0 && done < count && !stop.stop_requested();) {
    pollfd writable{to, POLLOUT, 0};
    ::poll(&writable, 1, kSliceMs);
    const ssize_t sent = ::send(to, chunk.data() + done, static_cast<size_t>(count - done),
                                MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) break;
    done += std::max<ssize_t>(sent, 0);
  }
  return true;
}

}  // namespace

DatabaseRelay::DatabaseRelay(const std::filesystem::path& own_socket,
                             std::filesystem::path server_socket)
    : server_socket_(std::move(server_socket)),
      listener_(os::listen_on(own_socket)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void DatabaseRelay::serve(const std::stop_token& stop) const {
  while (!stop.stop_requested()) {
    pollfd called{listener_.get(), POLLIN, 0};
    ::poll(&called, 1, kSliceMs);
    os::Fd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    try {
      if (client) relay(stop, std::move(client));
    } catch (const std::exception&) {
      // Out of descriptors, perhaps. ovs-vswitchd calls again, and the engine's wait for it is
      // bounded.
    }
  }
}

void DatabaseRelay::relay(const std::stop_token& stop, os::Fd client) const {
  const auto connect = [&] { return os::Stream::try_connect(server_socket_, "ovsdb-server"); };
  std::optional<os::Stream> server = connect();
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> ends{
        {{client.get(), POLLIN, 0}, {server ? server->fd() : -1, POLLIN, 0}}};
    ::poll(ends.data(), ends.size(), kSliceMs);
    if (!pass_on(stop, client.get(), ends[1].fd) || (!server && connect())) return;
    if (server && !pass_on(stop, server->fd(), client.get())) server.reset();
  }
}

}  // namespace weir::lab
