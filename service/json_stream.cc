#include "weir/service/json_stream.h"

#include <istream>

#include "weir/core/error.h"

namespace weir::service {

Json JsonStream::read(os::Deadline& deadline) { return parse(&deadline).value(); }

std::optional<Json> JsonStream::try_read() {
  if (needs_more_ && !socket_.read_available(received_)) return std::nullopt;
  return parse(nullptr);
}

std::optional<Json> JsonStream::parse(os::Deadline* deadline) {
  deadline_ = deadline;
  needs_more_ = false;
  setg(received_.data(), received_.data(), received_.data() + received_.size());
  std::istream input(this);
  Json message = parse_next_message(input);
  if (needs_more_) return std::nullopt;
  if (!message.is_object()) throw RunError(socket_.peer() + " sent something that is not JSON");
  received_.erase(0, static_cast<size_t>(gptr() - eback()));
  return message;
}

JsonStream::int_type JsonStream::underflow() {
  const size_t parsed = received_.size();
  if (parsed > kLongestMessage) throw RunError(socket_.peer() + " sent too long a message");
  if (deadline_ != nullptr) {
    socket_.read_more(received_, *deadline_);
  } else if (!socket_.read_available(received_)) {
    needs_more_ = true;
    return traits_type::eof();
  }
  setg(received_.data(), received_.data() + parsed, received_.data() + received_.size());
  return traits_type::to_int_type(*gptr());
}

}  // namespace weir::service
