#include "weir/os/entry_point.h"

#include <cstdio>
#include <new>

#include "weir/os/wait.h"

namespace weir::os {

int run_main(const std::function<ExitStatus()>& body) {
  const auto report = [](const char* message, ExitStatus status) {
    std::fflush(stdout);
    std::fprintf(stderr, "weir: %s\n", message);
    return static_cast<int>(status);
  };
  try {
    return static_cast<int>(body());
  } catch (const Interrupted& interrupted) {
    report("interrupted", ExitStatus::run_failed);
    exit_by(interrupted);
  } catch (const Error& error) {
    return report(error.what(), error.status());
  } catch (const std::bad_alloc&) {
    return report("out of memory; run a smaller scenario", ExitStatus::machine_lacks);
  } catch (const std::exception& error) {
    return report(error.what(), ExitStatus::run_failed);
  }
}

}  // namespace weir::os
