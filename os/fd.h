#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

namespace weir::os {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Throws RunError: "cannot <doing>: <errno's text>".
[[noreturn]] void throw_errno(std::string_view doing);

template <class Result>
Result check(Result result, std::string_view doing) {
  if (result < 0) throw_errno(doing);
  return result;
}

}  // namespace weir::os
