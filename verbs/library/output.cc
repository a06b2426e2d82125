// A workload's output goes to a file, where stdio would hold it back: it would be lost if the
// program were killed, and would come after the errors that followed it.
#include <sys/stat.h>

#include <cstdio>

#include "weir/verbs/library/link.h"

namespace weir::verbs::library {
namespace {

[[gnu::constructor]] void write_output_by_lines() {
  struct stat output {};
  struct stat errors {};
  if (own_workload() != kNoWorkload && ::fstat(STDOUT_FILENO, &output) == 0 &&
      ::fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
      output.st_ino == errors.st_ino)
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

}  // namespace
}  // namespace weir::verbs::library
