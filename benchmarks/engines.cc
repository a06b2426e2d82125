// Times the engines, and another build of Weir, on the same scenarios and in the same run.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/timed_run.h"
#include "weir/cli/common/scenario_options.h"
#include "weir/core/counted.h"
#include "weir/core/engine/native_engine.h"
#include "weir/core/parse_number.h"
#include "weir/core/results/figure_name.h"
#include "weir/experiments/runs/simulator.h"
#include "weir/experiments/text_table.h"
#include "weir/formats/run_folder.h"
#include "weir/os/files.h"

namespace weir::bench {
namespace {

struct TimedEngine {
  std::string name;
  std::filesystem::path weir;
  Arguments options;
  bool is_baseline = false;  // its model, and so its result, may be another

  std::optional<TimedRun> best{};
  double hops = 0;
};

std::vector<unsigned> thread_counts(const Parsed& parsed) {
  Arguments words;
  boost::split(words, parsed.options["threads"].as<std::string>(), boost::is_any_of(","));
  std::vector<unsigned> counts;
  for (const std::string& word : words) {
    const unsigned count = counts.emplace_back(parse_number<unsigned>(word).value_or(0));
    if (count < 1 || count > kMostThreads) {
      throw InputError(
          fmt::format("--threads takes numbers from 1 to {}; write it like 1,2", kMostThreads));
    }
  }
  return counts;
}

std::vector<TimedEngine> engines_to_time(const Parsed& parsed) {
  const std::filesystem::path own = os::own_program("bin/weir");
  std::vector<TimedEngine> engines;
  if (const auto baseline = program_option(parsed, "baseline"))
    engines.push_back({"baseline", *baseline, {}, true});
  for (const unsigned count : thread_counts(parsed)) {
    engines.push_back(
        {"native, " + counted(count, "thread"), own, {"--threads", std::to_string(count)}});
  }
  if (!parsed.has("no-ns3")) engines.push_back({"ns-3", own, {"--engine", "ns3"}});
  return engines;
}

// They take turns, and each keeps its shortest run. Returns whether their results agree.
bool time_engines(const std::string& file, const Arguments& overrides, int repeats,
                  std::vector<TimedEngine>& engines) {
  std::vector<std::string> results;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (TimedEngine& engine : engines) {
      fmt::print(stderr, "timing {}: {}\n", file, engine.name);
      const os::TemporaryFolder scratch("weir-bench-");
      const std::filesystem::path output = scratch.path() / "out";
      Arguments command{engine.weir, "sim", std::filesystem::absolute(file), "-o", output};
      command.insert(command.end(), engine.options.begin(), engine.options.end());
      for (const std::string& each : overrides) command.insert(command.end(), {"--set", each});
      const TimedRun run = time_program(std::move(command), scratch.path());
      if (!engine.best || run.wall_seconds < engine.best->wall_seconds) engine.best = run;
      engine.hops =
          formats::read_run(output).metrics.value("fabric.data_packet_hops"_figure).value();
      if (!engine.is_baseline)
        results.push_back(
            os::read_file(output / formats::kResultFile, formats::kLargestResultFile));
    }
  }
  return std::ranges::count(results, results.front()) == std::ssize(results);
}

// The ratios are to the native engine on the first number of threads.
std::string engine_table(const std::string& file, const std::vector<TimedEngine>& engines) {
  const TimedRun& unit = std::ranges::find(engines, false, &TimedEngine::is_baseline)->best.value();
  const auto cell = [](double value) { return fmt::format("{:.2f}", value); };
  std::vector<std::vector<std::string>> rows{{std::filesystem::path(file).stem(), "wall (s)",
                                              "CPU (s)", "Mhops/s", "memory MB", "speed ratio",
                                              "CPU ratio", "memory ratio"}};
  for (const TimedEngine& engine : engines) {
    const auto& [wall_seconds, usage] = engine.best.value();
    rows.push_back({engine.name, cell(wall_seconds), cell(usage.cpu_seconds),
                    cell(engine.hops / 1e6 / wall_seconds),
                    fmt::format("{:.1f}", usage.peak_memory.over(1_MB)),
                    cell(unit.wall_seconds / wall_seconds),
                    cell(usage.cpu_seconds / unit.usage.cpu_seconds),
                    cell(usage.peak_memory.over(unit.usage.peak_memory))});
  }
  return experiments::text_table(rows, 1);
}

}  // namespace

ExitStatus engines_command(const Command& self, const Arguments& arguments) {
  po::options_description options = cli::override_options();
  options.add_options()("baseline", cli::text_value("PATH"), "another build's weir, to time too")(
      "threads", cli::text_value("N,N")->default_value("1,2"),
      "time the native engine on each; the ratios are to the first")("no-ns3", "leave out ns-3")(
      "repeats", po::value<int>()->default_value(1)->value_name("N"),
      "run each this often, and keep its shortest run");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, -1);
  if (!parsed) return ExitStatus::done;
  const std::vector<TimedEngine> untimed = engines_to_time(*parsed);
  const int repeats = parsed->number("repeats", 1, 100);
  const Arguments overrides = cli::overrides_of(*parsed);
  // So that a mistake in the last file does not cost the time of the others.
  for (const std::string& file : parsed->files) {
    const Scenario scenario = formats::load_scenario(file, overrides).scenario;
    if (experiments::simulator_for(scenario, {}).engine != formats::EngineKind::native)
      throw InputError(file + " has a transport that only ns-3 has; leave it out");
  }

  Arguments differing;
  for (const std::string& file : parsed->files) {
    std::vector<TimedEngine> engines = untimed;
    if (!time_engines(file, overrides, repeats, engines)) differing.push_back(file);
    fmt::print("{}\n", engine_table(file, engines));
    std::fflush(stdout);
  }
  if (!differing.empty()) {
    throw Error(ExitStatus::check_failed,
                fmt::format("the engines' result.json differ on {}", fmt::join(differing, ", ")));
  }
  fmt::print("This build's runs of each scenario wrote the same result.json.\n");
  return ExitStatus::done;
}

}  // namespace weir::bench
