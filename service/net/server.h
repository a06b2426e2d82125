// A daemon's sockets.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "weir/service/dispatcher.h"
#include "weir/service/net/http.h"
#include "weir/service/net/tls_files.h"

namespace weir::service {

// Addresses are "unix:PATH", "IPV4:PORT" or "[IPV6]:PORT". All work is done inside run_for() and
// poll().
class Server {
 public:
  struct Listening {
    std::string address;                            // in which port 0 has become a free one
    std::optional<std::string_view> why_read_only;  // if nobody can change anything there
  };

  // Throws InputError, as do the next two: for a bad address, one in use, or one that other
  // machines could reach without TLS.
  explicit Server(const std::optional<TlsFiles>& tls);
  ~Server();

  // A call is one line of JSON-RPC 1.0, of at most `longest` bytes. An exception that it throws is
  // its reply. `dispatcher` must outlive the server.
  Listening serve_rpc(const std::string& address, size_t longest, Dispatcher& dispatcher,
                      bool is_own_socket = false);
  // Returns the address that it has.
  std::string serve_http(const std::string& address, HttpRoutes routes);

  void run_for(std::chrono::milliseconds time);
  // Does what work there is, without waiting.
  void poll();

 private:
  class Sockets;
  std::unique_ptr<Sockets> sockets_;
  std::optional<TlsFiles> tls_;
};

}  // namespace weir::service
