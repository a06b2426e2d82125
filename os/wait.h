// Waits that end: at a deadline, or on Ctrl-C.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>
#include "weir/core/units.h"

namespace weir::os {

// Thrown out of any wait after a signal, so that every owner on the stack releases what it holds.
// It is no std::exception, because nothing but main() should catch it.
struct Interrupted {
  int signal;
};

// Turns SIGINT, SIGQUIT, SIGTERM and SIGHUP into Interrupted, and makes SIGPIPE an ordinary error.
void catch_interrupts();
void throw_if_interrupted();
// For an owner that has caught Interrupted, and has waits yet to make.
void clear_interrupt();
// Dies of the signal, so that a calling shell knows why.
[[noreturn]] void reraise(const Interrupted& interrupted);

// Rounded towards zero.
constexpr std::chrono::milliseconds to_milliseconds(Time time) {
  return std::chrono::milliseconds(time.count() / (1_ms).count());
}

// Sleeps, but heeds Ctrl-C.
void sleep_for(std::chrono::milliseconds time);

// Long enough for a loaded machine; nothing healthy comes near it.
inline constexpr std::chrono::seconds kDefaultTimeout{10};

class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds bound = kDefaultTimeout);

  // Whether `fd` became ready for `events` within a short slice of the time left. Throws RunError
  // naming `awaited` once that is used up.
  bool poll_slice(int fd, short events, std::string_view awaited);
  void wait(int fd, short events, std::string_view awaited);
  // For a loop that may find its descriptor always ready.
  void check(std::string_view awaited);
  // For a condition that no descriptor signals.
  void wait_until(const std::function<bool()>& holds, std::string_view awaited);

 private:
  bool poll_for(std::chrono::milliseconds slice, int fd, short events, std::string_view awaited);

  std::chrono::milliseconds bound_;
  std::chrono::steady_clock::duration waited_{};
  std::optional<std::chrono::steady_clock::time_point> last_check_;
};

}  // namespace weir::os
