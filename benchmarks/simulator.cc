#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/simulator_times.h"
#include "weir/benchmarks/timed_run.h"

namespace weir::bench {
namespace fs = std::filesystem;
namespace {

BenchmarkCase read_case(const std::string& argument) {
  Arguments parts;
  boost::split(parts, argument, boost::is_any_of(","));
  if (parts.size() != 1 && parts.size() != 3) {
    throw InputError(argument +
                     " is not a case; write FOLDER, or FOLDER,HTSIM_TOPOLOGY,HTSIM_TRAFFIC");
  }
  for (const std::string& part : parts) {
    if (!fs::exists(part)) throw InputError(part + " does not exist; check the path");
  }
  if (parts.size() == 1) return {parts[0], std::nullopt};
  return {parts[0], std::pair<fs::path, fs::path>(parts[1], parts[2])};
}

}  // namespace

ExitStatus simulator_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("hpcc", cli::text_value("PATH"), "the HPCC simulator's executable")(
      "htsim", cli::text_value("PATH"),
      "htsim's RoCE driver; it runs the cases written as FOLDER,TOPOLOGY,TRAFFIC")(
      "repeats", po::value<int>()->default_value(1)->value_name("N"),
      "run each this often, and keep its best time");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, -1, "case");
  if (!parsed) {
    fmt::print(
        "\nThe other benchmarks are `weir bench engines`, `fast`, `learning`, `tuners`, "
        "`hardware`, `lab`, `agent`, `round` and `audit`.\n");
    return ExitStatus::done;
  }
  const BenchmarkPlan plan{os::own_program("bin/weir"), program_option(*parsed, "hpcc"),
                           program_option(*parsed, "htsim"), parsed->number("repeats", 1, 100)};
  std::vector<BenchmarkCase> cases;
  std::ranges::transform(parsed->files, std::back_inserter(cases), read_case);
  if (plan.htsim.has_value() !=
      std::ranges::any_of(cases, [](const auto& c) { return c.htsim_input.has_value(); })) {
    throw InputError(
        "--htsim and its input go together; give both, with a case as FOLDER,TOPOLOGY,TRAFFIC");
  }

  std::vector<BenchmarkRow> rows;
  rows.reserve(cases.size());
  for (const BenchmarkCase& test : cases) {
    rows.push_back(run_benchmark(
        plan, test, [](const std::string& what) { fmt::print(stderr, "timing {}\n", what); }));
  }
  fmt::print("{}", benchmark_table(rows));
  return ExitStatus::done;
}

}  // namespace weir::bench
