#include "weir/sdn-controller/daemon/server.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "weir/sdn-controller/daemon/session.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <charconv>
#include <list>

#include "weir/core/error.h"
#include "weir/os/stream.h"
#include "weir/sdn-controller/json.h"

namespace weir::sdn {
namespace fs = std::filesystem;
namespace {

using Protocol = asio::generic::stream_protocol;
using Acceptor = asio::basic_socket_acceptor<Protocol>;

constexpr std::string_view kUnix = "unix:";
constexpr long kMostClients = 64;  // of each listener
constexpr size_t kLongestHttpRequest = 16384;

asio::ip::tcp::endpoint parse_tcp(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  boost::system::error_code bad_host;
  const asio::ip::address ip =
      asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, bad_host);
  uint16_t port = 0;
  const char* end = address.data() + address.size();
  const auto [stop, bad_port] = std::from_chars(address.data() + (colon + 1), end, port);
  if (colon == std::string::npos || bad_host || bad_port != std::errc() || stop != end) {
    throw InputError(fmt::format(
        "'{}' is not an address; write it like unix:/run/weir.sock or 127.0.0.1:9464", address));
  }
  return {ip, port};
}

asio::ssl::context tls_context(const TlsFiles& files) {
  asio::ssl::context context(asio::ssl::context::tls_server);
  ::SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  // Or OpenSSL would wait at the terminal for the password of a key that has one.
  context.set_password_callback(
      [](size_t /*longest*/, asio::ssl::context::password_purpose /*purpose*/) {
        return std::string();
      });
  boost::system::error_code error;
  const auto check = [&](const fs::path& file, std::string_view what) {
    if (error)
      throw InputError(fmt::format("cannot use {} ({}); give {} in PEM form", file.string(),
                                   error.message(), what));
  };
  context.use_certificate_chain_file(files.certificate, error);
  check(files.certificate, "a certificate");
  context.use_private_key_file(files.key, asio::ssl::context::pem, error);
  check(files.key, "that certificate's key, with no password,");
  context.load_verify_file(files.authority, error);
  check(files.authority, "an authority's certificate");
  return context;
}

std::string http_reply(std::string_view request, const Server::PageHandler& page) {
  const bool found = request.starts_with("GET /metrics ") || request.starts_with("GET /metrics?");
  const std::string body = found ? page() : "Only GET /metrics is served here.\n";
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: "
      "{}\r\nConnection: close\r\n\r\n{}",
      found ? "200 OK" : "404 Not Found", body.size(), body);
}

}  // namespace

class Server::Sockets {
 public:
  explicit Sockets(const std::optional<TlsFiles>& tls) {
    if (tls) tls_.emplace(tls_context(*tls));
  }
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;
  ~Sockets() {
    for (const fs::path& file : socket_files_) ::unlink(file.c_str());
  }

  std::string listen(const std::string& address, Service service) {
    Listener& listener = listeners_.emplace_back(
        Listener{Acceptor(io_), std::make_shared<Service>(std::move(service))});
    try {
      std::string bound =
          address.starts_with(kUnix) ? bind_unix(listener, address) : bind_tcp(listener, address);
      ::fcntl(listener.acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
      listener.acceptor.listen();
      accept(listener);
      return bound;
    } catch (const boost::system::system_error& error) {
      throw InputError(fmt::format("cannot listen on {}: {}; choose another address", address,
                                   error.code().message()));
    }
  }

  void run_for(std::chrono::milliseconds time) { io_.run_for(time); }

 private:
  struct Listener {
    Acceptor acceptor;
    std::shared_ptr<const Service> service;  // each session holds it too, which counts them
    asio::ssl::context* tls = nullptr;
  };

  std::string bind_unix(Listener& listener, const std::string& address) {
    const fs::path file = address.substr(kUnix.size());
    const Protocol::endpoint endpoint(asio::local::stream_protocol::endpoint{file.string()});
    // One that a killed daemon left behind.
    std::error_code absent;
    if (fs::is_socket(file, absent) && !os::Stream::try_connect(file, "")) ::unlink(file.c_str());
    listener.acceptor.open(endpoint.protocol());
    os::check(::fchmod(listener.acceptor.native_handle(), S_IRUSR | S_IWUSR),
              "make a socket private");
    listener.acceptor.bind(endpoint);
    socket_files_.push_back(file);
    return address;
  }

  std::string bind_tcp(Listener& listener, const std::string& address) {
    asio::ip::tcp::endpoint endpoint = parse_tcp(address);
    if (!tls_ && !endpoint.address().is_loopback()) {
      throw InputError(address +
                       " can be reached from other machines; use 127.0.0.1 or a Unix socket, or "
                       "give --tls-cert, --tls-key and --tls-ca");
    }
    listener.tls = tls_ ? &*tls_ : nullptr;
    listener.acceptor.open(Protocol::endpoint(endpoint).protocol());
    listener.acceptor.set_option(asio::socket_base::reuse_address(true));
    listener.acceptor.bind(endpoint);
    const Protocol::endpoint bound = listener.acceptor.local_endpoint();
    std::memcpy(endpoint.data(), bound.data(), bound.size());
    return fmt::format("{}:{}", address.substr(0, address.rfind(':')), endpoint.port());
  }

  void accept(Listener& listener) {
    listener.acceptor.async_accept(
        [this, &listener](const boost::system::error_code& error, Socket socket) {
          if (!error && listener.service.use_count() <= kMostClients) {
            // A tuner that is started later must not hold a client's connection open.
            ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
            std::make_shared<Session>(std::move(socket), listener.tls, listener.service)->start();
          }
          accept(listener);
        });
  }

  std::optional<asio::ssl::context> tls_;
  asio::io_context io_;
  std::list<Listener> listeners_;
  std::vector<fs::path> socket_files_;
};

Server::Server(const std::optional<TlsFiles>& tls) : sockets_(std::make_unique<Sockets>(tls)) {}
Server::~Server() = default;

std::string Server::serve_lines(const std::string& address, LineHandler handler) {
  return sockets_->listen(address, {"\n", kLongestMessage, true, std::move(handler)});
}

std::string Server::serve_metrics(const std::string& address, PageHandler handler) {
  const auto answer = [page = std::move(handler)](std::string_view request) {
    return Reply{http_reply(request, page), true};
  };
  return sockets_->listen(address, {"\r\n\r\n", kLongestHttpRequest, false, answer});
}

void Server::run_for(std::chrono::milliseconds time) { sockets_->run_for(time); }

}  // namespace weir::sdn
