// One client's connection, plain or TLS. A session lives for as long as a handler of its own waits.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/service/caller.h"
#include "weir/service/net/connection_limit.h"
#include "weir/service/net/sockets.h"

namespace weir::service {

struct Response {
  std::string text;
  bool is_last = false;
};

// What a listener does with its clients. A request is what comes up to `delimiter`.
struct Service {
  std::string delimiter;
  size_t longest_request;
  bool stays_open;  // between requests, for as long as there is room
  // It gets no request in place of one that was too long.
  std::function<Response(Caller& caller, std::optional<std::string_view> request)> respond;
  std::vector<std::string> callers{};  // the names of certificates
  // Apart, so that no number of readers can evict a caller who may make changes.
  ConnectionLimit readers{};
  ConnectionLimit writers{};
};

class Session : public std::enable_shared_from_this<Session> {
 public:
  // `tls` is null for a plain connection.
  Session(Socket socket, Caller caller, asio::ssl::context* tls, std::shared_ptr<Service> service);
  ~Session() { release_slot(); }

  void start();

 private:
  using Failure = boost::system::error_code;

  void name_caller_by_certificate();
  void take_slot();
  void release_slot();
  void disconnect();
  void start_timeout();
  void read();
  void skip_request();
  void respond(size_t length);

  template <class Operation>
  void on_stream(const Operation& operation) {
    encrypted_ ? operation(*encrypted_) : operation(socket_);
  }

  Socket socket_;
  Caller caller_;
  std::optional<asio::ssl::stream<Socket&>> encrypted_;
  asio::steady_timer timer_;
  std::shared_ptr<Service> service_;
  ConnectionLimit* limit_ = nullptr;  // in which it has a slot
  ConnectionLimit::Slot slot_;
  std::string received_;
  bool is_too_long_ = false;
  Response response_;
};

}  // namespace weir::service
