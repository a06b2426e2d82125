#pragma once

#include <optional>
#include <streambuf>
#include <string>

#include "weir/json/json.h"
#include "weir/os/stream.h"

namespace weir::service {

// JSON objects that follow each other on a socket. OVS puts nothing between them, so the parser
// draws on the socket until it has a whole one. Both readers throw RunError if the peer has gone,
// or has sent something else.
class JsonStream : std::streambuf {
 public:
  explicit JsonStream(os::Stream socket) : socket_(std::move(socket)) {}

  Json read(os::Deadline& deadline);
  // Without waiting. The start of an object is kept until the rest has come.
  std::optional<Json> try_read();

  os::Stream& socket() { return socket_; }

 private:
  std::optional<Json> parse(os::Deadline* deadline);
  int_type underflow() override;

  os::Stream socket_;
  std::string received_;
  bool needs_more_ = true;            // `received_` is known to hold no whole object
  os::Deadline* deadline_ = nullptr;  // during parse(), if that may wait
};

}  // namespace weir::service
