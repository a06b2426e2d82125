#include "weir/benchmarks/timed_run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>

#include "weir/core/error.h"
#include "weir/os/files.h"

namespace weir::bench {
namespace fs = std::filesystem;

TimedRun time_program(std::vector<std::string> arguments, const fs::path& folder) {
  constexpr std::chrono::hours kTimeout{2};
  const std::string program = arguments.front();
  const fs::path log_path = folder / "benchmark.log";
  const os::Fd log(
      os::check(::open(log_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                "create " + log_path.string()));
  const auto start = std::chrono::steady_clock::now();
  const os::Process process({.arguments = std::move(arguments),
                             .folder = folder,
                             .output = log.get(),
                             .errors = log.get()});
  const int status = process.wait(os::Deadline(kTimeout), program);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  if (status != 0) {
    throw RunError(
        fmt::format("{} ended with status {}:\n{}", program, status, os::tail_of(log_path)));
  }
  return {wall.count(), process.usage()};
}

std::optional<fs::path> program_option(const cli::Parsed& parsed, const std::string& option) {
  const std::optional<std::string> given = parsed.text(option);
  if (!given) return std::nullopt;
  fs::path path = fs::absolute(*given);
  if (::access(path.c_str(), X_OK) != 0 || fs::is_directory(path)) {
    throw InputError(
        fmt::format("--{}: {} is not a program; give the path of one", option, path.string()));
  }
  return path;
}

}  // namespace weir::bench
