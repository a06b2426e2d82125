#include <fmt/format.h>
#include <malloc.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/sonic_fabric.h"
#include "weir/benchmarks/stopwatch.h"
#include "weir/benchmarks/timed_run.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::bench {
namespace {

// Switches of 64 ports, as two leaves to a spine. Every sixteenth has a fault.
void write_fabric(int switches, const std::filesystem::path& folder) {
  const int spines = switches / 3;
  int count = 0;
  for (auto& [name, config] : make_sonic_fabric({switches - spines, spines, 2, 32, 32})) {
    if (count++ % 16 == 0)
      config["WRED_PROFILE"]["roce"]["green_min_threshold"] = std::to_string(1000 * count);
    os::write_file(folder / (name + ".json"), config.dump(4));
  }
}

}  // namespace

ExitStatus audit_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("switches", po::value<int>()->default_value(512)->value_name("N"),
                        "of 64 ports each");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 0, nullptr);
  if (!parsed) return ExitStatus::done;
  const int switches = parsed->number("switches", 6, 4096);
  const os::TemporaryFolder folder("weir-");
  write_fabric(switches, folder.path());
  size_t bytes = 0;
  const double parsing = milliseconds_of([&] {
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      if (file.path().extension() != ".json") continue;
      const std::string text = os::read_file(file, 64_MB);
      bytes += nlohmann::json::parse(text).empty() ? 0 : text.size();
    }
  });
  // A child's peak memory starts at what its parent holds.
  ::malloc_trim(0);
  const TimedRun run = time_program({os::own_program("bin/weir"), "check", "."}, folder.path());
  const std::string log = os::read_file(folder.path() / "benchmark.log", 64_MB);
  fmt::print(
      "{}\n{:.0f} MB of files were audited in {:.2f} s, with {:.0f} MB of memory at most.\n"
      "That is {:.1f} times as long as it takes to parse their JSON.\n",
      log.substr(0, log.find('\n')), static_cast<double>(bytes) / 1e6, run.wall_seconds,
      run.usage.peak_memory.over(1_MB), 1000 * run.wall_seconds / parsing);
  return ExitStatus::done;
}

}  // namespace weir::bench
