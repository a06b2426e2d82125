#include "weir/cli/commands.h"
#include "weir/os/process.h"

namespace weir::cli {

ExitStatus bench_command(const Command& /*self*/, const Arguments& arguments) {
  Arguments words;
  try {
    words.push_back(os::own_program("bin/weir-bench"));
  } catch (const MissingFeature&) {
    throw MissingFeature(
        "the benchmarks are not installed with Weir; in a checkout, run ./dev build and then "
        "build/bin/weir bench");
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  os::replace_process(std::move(words));
}

}  // namespace weir::cli
