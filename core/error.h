// The ways in which Weir gives up. Each has an exit status of its own.
#pragma once

#include <stdexcept>
#include <string>

namespace weir {

enum class ExitStatus : int {
  done = 0,
  run_failed = 1,
  bad_input = 2,
  check_failed = 3,
  machine_lacks = 4,
};

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

struct RunError : Error {
  explicit RunError(const std::string& message) : Error(ExitStatus::run_failed, message) {}
};

// The message says what is wrong and then, after a semicolon, what to do about it.
struct InputError : Error {
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
};

struct MissingFeature : Error {
  explicit MissingFeature(const std::string& message) : Error(ExitStatus::machine_lacks, message) {}
};

}  // namespace weir
