#include "weir/service/net/server.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstring>
#include <list>

#include "weir/core/error.h"
#include "weir/os/stream.h"
#include "weir/os/trust.h"
#include "weir/service/json_rpc.h"
#include "weir/service/net/session.h"

namespace weir::service {
namespace fs = std::filesystem;
namespace {

using Acceptor = asio::basic_socket_acceptor<Protocol>;

Response respond_to_call(Caller& caller, std::string_view line, Dispatcher& dispatcher) {
  if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
  Json request = parse_message(line);
  // It may be another protocol's, and nothing that follows should pass for a call.
  if (!request.is_object())
    return {json_rpc::error_reply(nullptr, "the line is not a JSON object"), true};
  try {
    const Json& method = request["method"];
    const std::string name = method.is_string() ? method.get<std::string>() : "";
    return {json_rpc::result_reply(request["id"],
                                   dispatcher.dispatch(caller, name, request["params"]))};
  } catch (const std::exception& error) {
    // A library's too, since no call may end the daemon.
    return {json_rpc::error_reply(request["id"], error.what())};
  }
}

Response refuse_long_call(const Caller& caller, size_t longest) {
  const std::optional<std::string_view> why = why_denied(caller.auth, Access::write);
  const std::string error = why ? fmt::format("{}{}", kNotAllowed, *why)
                                : fmt::format("the call is longer than {} bytes", longest);
  return {json_rpc::error_reply(nullptr, error), true};
}

Caller caller_at(Socket& socket, bool is_own_socket) {
  boost::system::error_code gone;
  const Protocol::endpoint peer = socket.remote_endpoint(gone);
  if (gone) return {};
  if (peer.protocol().family() == AF_UNIX)
    return Caller::of_unix_socket(socket.native_handle(), is_own_socket);
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), peer.data(), peer.size());
  const std::string address = tcp.address().to_string();
  return {.name = fmt::format("{} port {}", address, tcp.port()), .origin = address};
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

  std::string listen(const std::string& address, Service service, bool is_own_socket) {
    Listener& listener = listeners_.emplace_back(
        Listener{Acceptor(io_), std::make_shared<Service>(std::move(service)), is_own_socket});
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

  asio::io_context& loop() { return io_; }

 private:
  struct Listener {
    Acceptor acceptor;
    std::shared_ptr<Service> service;
    bool is_own_socket;
    asio::ssl::context* tls = nullptr;
  };

  std::string bind_unix(Listener& listener, const std::string& address) {
    const fs::path file = socket_file(address);
    os::require_not_squatted(file);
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
          if (error == asio::error::no_descriptors) listener.service->readers.evict_one();
          if (!error) {
            // A tuner that is started later must not hold a client's connection open.
            ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
            // Or each client that lost its power would keep its slot for ever.
            boost::system::error_code not_tcp;
            socket.set_option(asio::socket_base::keep_alive(true), not_tcp);
            Caller caller = caller_at(socket, listener.is_own_socket);
            std::make_shared<Session>(std::move(socket), std::move(caller), listener.tls,
                                      listener.service)
                ->start();
          }
          accept(listener);
        });
  }

  std::optional<asio::ssl::context> tls_;
  asio::io_context io_;
  // Or a daemon that listens nowhere would never sleep in run_for.
  asio::executor_work_guard<asio::io_context::executor_type> keeps_waiting_{io_.get_executor()};
  std::list<Listener> listeners_;
  std::vector<fs::path> socket_files_;
};

Server::Server(const std::optional<TlsFiles>& tls)
    : sockets_(std::make_unique<Sockets>(tls)), tls_(tls) {}
Server::~Server() = default;

Server::Listening Server::serve_rpc(const std::string& address, size_t longest,
                                    Dispatcher& dispatcher, bool is_own_socket) {
  const auto respond = [&dispatcher, longest](Caller& caller,
                                              std::optional<std::string_view> line) {
    return line ? respond_to_call(caller, *line, dispatcher) : refuse_long_call(caller, longest);
  };
  const std::vector<std::string> callers = tls_ ? tls_->callers : std::vector<std::string>();
  const Caller::Auth best = address.starts_with(kUnix) ? Caller::Auth::user
                            : !tls_                    ? Caller::Auth::none
                            : callers.empty()          ? Caller::Auth::certificate
                                                       : Caller::Auth::listed_certificate;
  return {sockets_->listen(address, {"\n", longest, true, respond, callers}, is_own_socket),
          why_denied(best, Access::write)};
}

std::string Server::serve_http(const std::string& address, HttpRoutes routes) {
  const auto respond = [served = std::move(routes)](Caller& /*caller*/,
                                                    std::optional<std::string_view> header) {
    return Response{respond_to_http(header, served), true};
  };
  return sockets_->listen(address, {"\r\n\r\n", kLongestHttpHeader, false, respond}, false);
}

void Server::run_for(std::chrono::milliseconds time) { sockets_->loop().run_for(time); }

void Server::poll() { sockets_->loop().poll(); }

}  // namespace weir::service
