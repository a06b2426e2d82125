// Sets `--fast` against packets, on the same scenarios and in the same run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/timed_run.h"
#include "weir/cli/common/scenario_options.h"
#include "weir/core/results/figure_name.h"
#include "weir/experiments/text_table.h"
#include "weir/formats/run_folder.h"
#include "weir/os/files.h"

namespace weir::bench {
namespace {

// Packets tell two policies apart if their times differ by more than this.
constexpr double kClearDifference = 1.05;

struct TimedIteration {
  double iteration_us;
  double cpu_seconds;
  double share_skipped;
};

struct FastCase {
  std::string file;
  std::string variant;
  std::string workload;  // the first
  TimedIteration packets{};
  TimedIteration fast{};

  double error() const { return fast.iteration_us / packets.iteration_us - 1; }
  double cpu_ratio() const { return packets.cpu_seconds / fast.cpu_seconds; }
};

TimedIteration time_iteration(const FastCase& which, const Arguments& overrides, bool is_fast) {
  fmt::print(stderr, "timing {} {}{}\n", which.file, which.variant, is_fast ? " --fast" : "");
  const os::TemporaryFolder scratch("weir-bench-");
  const std::filesystem::path output = scratch.path() / "out";
  Arguments command{os::own_program("bin/weir"),
                    "sim",
                    std::filesystem::absolute(which.file),
                    "-o",
                    output,
                    "--threads",
                    "1"};
  if (is_fast) command.emplace_back("--fast");
  if (!which.variant.empty()) command.insert(command.end(), {"--set", "variant=" + which.variant});
  for (const std::string& each : overrides) command.insert(command.end(), {"--set", each});
  const TimedRun run = time_program(std::move(command), scratch.path());
  const auto stored = formats::read_run(output);
  return {stored.metrics.value("workloads[].iteration_us"_figure.of(which.workload)).value(),
          run.usage.cpu_seconds, stored.metrics.value("share_skipped"_figure).value_or(0)};
}

std::string table_of_cases(const std::vector<FastCase>& cases) {
  std::vector<std::vector<std::string>> rows{{"scenario", "variant", "packets (ms)", "fast (ms)",
                                              "error", "packets' CPU (s)", "fast CPU (s)",
                                              "CPU ratio", "skipped"}};
  for (const FastCase& each : cases) {
    rows.push_back({std::filesystem::path(each.file).stem(), each.variant,
                    fmt::format("{:.2f}", each.packets.iteration_us / 1000),
                    fmt::format("{:.2f}", each.fast.iteration_us / 1000),
                    fmt::format("{:+.1f}%", 100 * each.error()),
                    fmt::format("{:.1f}", each.packets.cpu_seconds),
                    fmt::format("{:.2f}", each.fast.cpu_seconds),
                    fmt::format("{:.1f}", each.cpu_ratio()),
                    fmt::format("{:.0f}%", 100 * each.fast.share_skipped)});
  }
  return experiments::text_table(rows, 2);
}

// Each scenario counts once, however many variants it has.
std::string summary_of_cases(const std::vector<FastCase>& cases, size_t scenarios) {
  double error = 0;
  double worst = 0;
  double log_ratio = 0;
  int pairs = 0;
  int ranked_alike = 0;
  for (const FastCase& each : cases) {
    const auto variants = std::ranges::count(cases, each.file, &FastCase::file);
    const double weight = 1 / static_cast<double>(variants) / static_cast<double>(scenarios);
    error += weight * std::abs(each.error());
    worst = std::max(worst, std::abs(each.error()));
    log_ratio += weight * std::log(each.cpu_ratio());
    for (const FastCase& slower : cases) {
      if (slower.file != each.file ||
          slower.packets.iteration_us <= each.packets.iteration_us * kClearDifference)
        continue;
      ++pairs;
      ranked_alike += slower.fast.iteration_us > each.fast.iteration_us ? 1 : 0;
    }
  }
  return fmt::format(
      "The error is {:.1f}% in the mean and {:.1f}% at worst. Packets take {:.1f} times the CPU "
      "time, in the geometric mean.\nOf {} pairs of variants that differ by over 5%, {} are ranked "
      "alike.\n",
      100 * error, 100 * worst, std::exp(log_ratio), pairs, ranked_alike);
}

}  // namespace

ExitStatus fast_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = cli::parse(self, arguments, cli::override_options(), -1);
  if (!parsed) return ExitStatus::done;
  const Arguments overrides = cli::overrides_of(*parsed);
  std::vector<FastCase> cases;
  for (const std::string& file : parsed->files) {
    const std::vector<formats::LoadedVariant> variants = formats::load_variants(file, overrides);
    for (const auto& [name, loaded] : variants)
      cases.push_back({file, name, loaded.scenario.workloads.front().name});
    if (variants.empty())
      cases.push_back(
          {file, "", formats::load_scenario(file, overrides).scenario.workloads.front().name});
  }
  for (FastCase& each : cases) {
    each.packets = time_iteration(each, overrides, false);
    each.fast = time_iteration(each, overrides, true);
  }
  fmt::print("{}\n{}", table_of_cases(cases), summary_of_cases(cases, parsed->files.size()));
  return ExitStatus::done;
}

}  // namespace weir::bench
