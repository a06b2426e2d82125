#include "weir/service/net/client.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/trust.h"
#include "weir/os/wait.h"
#include "weir/service/dispatcher.h"
#include "weir/service/json_rpc.h"
#include "weir/service/net/sockets.h"

namespace weir::service {
namespace {

constexpr size_t kLongestReply = size_t{16} << 20U;

asio::io_context& client_loop() {
  static asio::io_context loop;
  if (loop.stopped()) loop.restart();
  return loop;
}

}  // namespace

class Client::Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(const std::string& address, const std::optional<TlsFiles>& tls) : address_(address) {
    if (address.starts_with(kUnix)) {
      os::require_not_squatted(socket_file(address));
      try {
        endpoint_ = asio::local::stream_protocol::endpoint(socket_file(address).string());
      } catch (const boost::system::system_error&) {
        throw InputError(address + " is too long for a socket's path; use a shorter folder");
      }
      return;
    }
    const asio::ip::tcp::endpoint tcp = parse_tcp(address);
    endpoint_ = tcp;
    if (tls) {
      tls_.emplace(tls_context(*tls));
      ::X509_VERIFY_PARAM_set1_ip_asc(::SSL_CTX_get0_param(tls_->native_handle()),
                                      tcp.address().to_string().c_str());
    } else if (!tcp.address().is_loopback()) {
      throw InputError(address + " is another machine's; give --tls-cert, --tls-key and --tls-ca");
    }
  }

  void start(std::string request, std::chrono::milliseconds bound, Handler handler) {
    request_ = std::move(request);
    handler_ = std::move(handler);
    has_timed_out_ = false;
    timer_.expires_after(bound);
    timer_.async_wait([self = shared_from_this(), call = ++calls_](const Failure& failure) {
      if (failure || call != self->calls_ || !self->is_busy()) return;
      self->has_timed_out_ = true;
      self->disconnect();
    });
    socket_.is_open() ? write() : connect();
  }

  Caller::Auth best_auth() const {
    if (address_.starts_with(kUnix)) return Caller::Auth::user;
    return tls_ ? Caller::Auth::listed_certificate : Caller::Auth::none;
  }

  bool is_busy() const { return handler_ != nullptr; }

  void abandon() {
    handler_ = nullptr;
    Failure ignored;
    timer_.cancel(ignored);
    disconnect();
  }

 private:
  using Failure = boost::system::error_code;

  void disconnect() {
    Failure ignored;
    socket_.close(ignored);
  }

  auto then(void (Exchange::*step)()) {
    return [self = shared_from_this(), step](const Failure& failure, size_t /*length*/ = 0) {
      if (!failure) return ((*self).*step)();
      self->disconnect();
      self->finish(
          {.error = fmt::format("no answer from {}: {}", self->address_,
                                self->has_timed_out_ ? "it took too long" : failure.message())});
    };
  }

  // Why the socket's file is not to be connected to. Each time, since a server removes it as it
  // ends.
  std::optional<std::string> check_socket_file() const try {
    if (!address_.starts_with(kUnix) || os::require_not_squatted(socket_file(address_)))
      return std::nullopt;
    return "there is no such socket";
  } catch (const InputError& error) {
    return error.what();
  }

  void connect() {
    if (const std::optional<std::string> obstacle = check_socket_file()) {
      return asio::post(client_loop(), [self = shared_from_this(), why = *obstacle] {
        self->finish({.error = fmt::format("no answer from {}: {}", self->address_, why)});
      });
    }
    received_.clear();
    if (tls_) encrypted_.emplace(socket_, *tls_);
    socket_.async_connect(endpoint_, then(tls_ ? &Exchange::handshake : &Exchange::write));
    ::fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
  }

  void handshake() {
    encrypted_->async_handshake(asio::ssl::stream_base::client, then(&Exchange::write));
  }

  void write() {
    tls_ ? asio::async_write(*encrypted_, asio::buffer(request_), then(&Exchange::read))
         : asio::async_write(socket_, asio::buffer(request_), then(&Exchange::read));
  }

  void read() {
    const auto from = [this](auto& stream) {
      asio::async_read_until(stream, asio::dynamic_buffer(received_, kLongestReply), "\n",
                             then(&Exchange::take_reply));
    };
    tls_ ? from(*encrypted_) : from(socket_);
  }

  void take_reply() {
    Json reply = parse_message(std::exchange(received_, {}));
    if (!reply.is_object()) {
      disconnect();
      return finish({.error = address_ + " does not answer in JSON-RPC"});
    }
    if (std::optional<std::string> error = json_rpc::error_of(reply))
      return finish({.error = std::move(*error), .is_refusal = true});
    finish({.result = std::move(reply["result"])});
  }

  void finish(const Reply& reply) {
    timer_.cancel();
    if (const Handler handler = std::exchange(handler_, nullptr)) handler(reply);
  }

  std::string address_;
  Protocol::endpoint endpoint_;
  std::optional<asio::ssl::context> tls_;
  Socket socket_{client_loop()};
  std::optional<asio::ssl::stream<Socket&>> encrypted_;
  asio::steady_timer timer_{client_loop()};
  std::string request_;
  std::string received_;
  Handler handler_;
  uint64_t calls_ = 0;
  bool has_timed_out_ = false;
};

Client::Client(const std::string& address, const std::optional<TlsFiles>& tls)
    : exchange_(std::make_shared<Exchange>(address, tls)) {}

Client::~Client() { exchange_->abandon(); }

void Client::start(const std::string& method, const Json& params, std::chrono::milliseconds bound,
                   Handler handler) {
  exchange_->start(json_rpc::request(0, method, Json::array({params})), bound, std::move(handler));
}

bool Client::is_busy() const { return exchange_->is_busy(); }

std::optional<std::string_view> Client::why_read_only() const {
  return why_denied(exchange_->best_auth(), Access::write);
}

void Client::poll() { client_loop().poll(); }

void Client::run_until(const std::function<bool()>& is_done, std::chrono::milliseconds bound) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kSlice{50};
  const Clock::time_point end = Clock::now() + bound;
  while (!is_done() && Clock::now() < end) {
    os::throw_if_interrupted();
    client_loop().run_one_until(std::min(end, Clock::now() + kSlice));
  }
}

Client::Reply Client::call(const std::string& method, const Json& params,
                           std::chrono::milliseconds bound) {
  Reply reply;
  start(method, params, bound, [&](const Reply& given) { reply = given; });
  while (is_busy()) run_until([&] { return !is_busy(); }, bound);
  return reply;
}

}  // namespace weir::service
