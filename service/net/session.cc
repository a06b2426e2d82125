#include "weir/service/net/session.h"

#include <fmt/format.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <utility>

#include "weir/os/wait.h"
#include "weir/service/dispatcher.h"

namespace weir::service {
namespace {

// No call that only reads needs more, and strangers must not use up the daemon's memory.
constexpr size_t kLongestRequestOfAReader = 16384;

}  // namespace

Session::Session(Socket socket, Caller caller, asio::ssl::context* tls,
                 std::shared_ptr<Service> service)
    : socket_(std::move(socket)),
      caller_(std::move(caller)),
      timer_(socket_.get_executor()),
      service_(std::move(service)) {
  if (tls != nullptr) encrypted_.emplace(socket_, *tls);
}

void Session::start() {
  take_slot();
  start_timeout();
  if (!encrypted_) return read();
  encrypted_->async_handshake(asio::ssl::stream_base::server,
                              [self = shared_from_this()](const Failure& failure) {
                                if (failure || !self->socket_.is_open()) return;
                                self->name_caller_by_certificate();
                                self->take_slot();
                                self->read();
                              });
}

void Session::name_caller_by_certificate() {
  X509* certificate = ::SSL_get0_peer_certificate(encrypted_->native_handle());
  const std::vector<std::string>& names = service_->callers;
  const auto listed = std::ranges::find_if(names, [&](const std::string& name) {
    return ::X509_check_host(certificate, name.data(), name.size(), X509_CHECK_FLAG_NO_WILDCARDS,
                             nullptr) == 1;
  });
  if (listed != names.end()) {
    caller_.auth = Caller::Auth::listed_certificate;
    caller_.name = fmt::format("certificate '{}' at {}", *listed, caller_.name);
    return;
  }
  caller_.auth = names.empty() ? Caller::Auth::certificate : Caller::Auth::unlisted_certificate;
  std::array<char, 256> subject{};  // in which OpenSSL escapes what is not printable
  ::X509_NAME_oneline(::X509_get_subject_name(certificate), subject.data(), subject.size());
  caller_.name = fmt::format("certificate '{}' at {}", subject.data(), caller_.name);
}

void Session::take_slot() {
  release_slot();
  limit_ = why_denied(caller_.auth, Access::write) ? &service_->readers : &service_->writers;
  slot_ = limit_->admit({caller_.origin, [this] { disconnect(); }});
}

void Session::release_slot() {
  if (limit_ != nullptr) std::exchange(limit_, nullptr)->release(slot_);
}

void Session::disconnect() {
  release_slot();
  Failure ignored;
  socket_.close(ignored);
}

void Session::start_timeout() {
  timer_.expires_after(os::kDefaultTimeout);
  timer_.async_wait([session = weak_from_this()](const Failure& failure) {
    if (const std::shared_ptr<Session> self = session.lock(); self && !failure) self->disconnect();
  });
}

void Session::read() {
  if (service_->stays_open && !is_too_long_) timer_.cancel();
  const size_t longest =
      limit_ == &service_->writers ? service_->longest_request : kLongestRequestOfAReader;
  on_stream([&](auto& stream) {
    asio::async_read_until(stream, asio::dynamic_buffer(received_, longest), service_->delimiter,
                           [self = shared_from_this()](const Failure& failure, size_t length) {
                             if (!self->socket_.is_open()) return;
                             if (failure == asio::error::not_found) self->skip_request();
                             if (!failure) self->respond(length);
                           });
  });
}

// To its end, since closing on what is unread would reset the connection and lose the reply.
void Session::skip_request() {
  if (!std::exchange(is_too_long_, true)) start_timeout();
  received_.erase(0, received_.size() - (service_->delimiter.size() - 1));
  read();
}

void Session::respond(size_t length) {
  limit_->note_activity(slot_);
  std::optional<std::string_view> request;
  if (!std::exchange(is_too_long_, false)) request = std::string_view(received_).substr(0, length);
  response_ = service_->respond(caller_, request);
  received_.erase(0, length);
  start_timeout();
  on_stream([&](auto& stream) {
    asio::async_write(stream, asio::buffer(response_.text),
                      [self = shared_from_this()](const Failure& failure, size_t /*length*/) {
                        if (!failure && !self->response_.is_last && self->socket_.is_open())
                          self->read();
                      });
  });
}

}  // namespace weir::service
