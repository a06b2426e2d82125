#include "weir/os/entry_point.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "weir/os/wait.h"

namespace weir::os {
namespace {

// Or the first file to be opened would take a closed stream's number, and what is printed with it.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

// Zero if all of it arrived, or else an errno. std::cout writes through this stream too.
int flush_standard_output() {
  // A network file system reports a full disk when a descriptor is closed.
  if (std::fflush(stdout) != 0 || ::close(::dup(STDOUT_FILENO)) != 0) return errno;
  return std::ferror(stdout) != 0 ? EIO : 0;
}

}  // namespace

int run_main(const std::function<ExitStatus()>& body) {
  const auto conclude = [](const char* message, ExitStatus status) {
    const int lost = flush_standard_output();
    if (message != nullptr) std::fprintf(stderr, "weir: %s\n", message);
    if (lost == 0) return static_cast<int>(status);
    std::fprintf(stderr, "weir: cannot write to standard output%s%s\n", lost == EIO ? "" : ": ",
                 lost == EIO ? "" : std::strerror(lost));
    return static_cast<int>(ExitStatus::run_failed);
  };
  occupy_closed_streams();
  try {
    return conclude(nullptr, body());
  } catch (const Interrupted& interrupted) {
    conclude("interrupted", ExitStatus::run_failed);
    reraise(interrupted);
  } catch (const Error& error) {
    return conclude(error.what(), error.status());
  } catch (const std::bad_alloc&) {
    return conclude("out of memory; run a smaller scenario", ExitStatus::machine_lacks);
  } catch (const std::exception& error) {
    return conclude(error.what(), ExitStatus::run_failed);
  }
}

}  // namespace weir::os
