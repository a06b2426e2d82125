#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/core/units.h"
#include "weir/os/fd.h"
#include "weir/os/wait.h"

namespace weir::os {

struct Command {
  std::vector<std::string> arguments{};              // the first is the program's path
  std::map<std::string, std::string> environment{};  // beyond this process's own
  std::filesystem::path folder{};                    // to run in; left out: this process's own
  // Whether the terminal's Ctrl-C and Ctrl-Z reach it too. It then has no process group to end.
  bool shares_terminal = false;
  int network_namespace = -1;
  int input = -1;   // left out: /dev/null
  int output = -1;  // left out: this process's own
  int errors = -1;
};

// Of a process and the children that it waited for. Memory is that of the largest of them.
struct Usage {
  double cpu_seconds = 0;
  Bytes peak_memory;
};

// A child process. It ends, with its whole process group, when this object does; and the kernel
// kills it should this process die first. Ctrl-C does not reach it, so its owner decides the order.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // As a shell reports it, with 128 added to a fatal signal; nothing while it runs.
  std::optional<int> exit_status() const;
  int wait(Deadline deadline, std::string_view awaited) const;
  // For a destructor: it heeds no signal, and does not throw. Nothing if it is still running.
  std::optional<int> await_exit(std::chrono::milliseconds bound) const noexcept;
  // Once it has ended.
  Usage usage() const;
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
};

// Returns the place of one that has ended. Until then it calls `meanwhile` several times a second.
size_t wait_for_any(
    std::span<const Process* const> processes, Deadline deadline, std::string_view awaited,
    const std::function<void()>& meanwhile = [] {});

struct Captured {
  int status;
  std::string output;
  std::string errors;
};

// Runs a command to its end. Throws RunError at the deadline.
Captured capture(Command command, Deadline deadline);

// Makes this process that program; the first argument is its path. Throws RunError if it cannot.
[[noreturn]] void replace_process(std::vector<std::string> arguments);

// Searches PATH and the sbin folders.
std::optional<std::filesystem::path> find_program(std::string_view name);
// The same; or it throws MissingFeature, which names the package.
std::filesystem::path need_program(std::string_view name, std::string_view package);

// One of Weir's own executables, by its path from where Weir is installed: "bin/weir".
std::filesystem::path own_program(std::string_view path);

}  // namespace weir::os
