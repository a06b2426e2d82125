// The daemon's sockets.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace weir::sdn {

// With these, every TCP client must show a certificate that `authority` signed.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::filesystem::path authority;
};

// Addresses are "unix:PATH", "IPV4:PORT" or "[IPV6]:PORT". All work is done inside run_for().
class Server {
 public:
  struct Reply {
    std::string text;
    bool is_last = false;
  };
  using LineHandler = std::function<Reply(std::string_view line)>;
  using PageHandler = std::function<std::string()>;

  // Throws InputError, as do the next two: for a bad address, one in use, or one that other
  // machines could reach without TLS.
  explicit Server(const std::optional<TlsFiles>& tls);
  ~Server();

  // Each returns the address that it has, in which port 0 has become a free one.
  std::string serve_lines(const std::string& address, LineHandler handler);
  std::string serve_metrics(const std::string& address, PageHandler handler);

  void run_for(std::chrono::milliseconds time);

 private:
  class Sockets;
  std::unique_ptr<Sockets> sockets_;
};

}  // namespace weir::sdn
