#include "weir/benchmarks/simulator_times.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/benchmarks/geometric_mean.h"
#include "weir/benchmarks/timed_run.h"
#include "weir/core/results/figure_name.h"
#include "weir/formats/import/import.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/files.h"

namespace weir::bench {
namespace fs = std::filesystem;
namespace {

void keep_best(std::optional<os::Usage>& best, const os::Usage& usage) {
  if (!best || usage.cpu_seconds < best->cpu_seconds) best = usage;
}

// Its RoCE driver, lossless and with one path for each flow, like the other two.
std::vector<std::string> htsim_command(const fs::path& program, const BenchmarkCase& test,
                                       const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  return {program,
          "-nodes",
          std::to_string(topology.host_count()),
          "-topo",
          fs::absolute(test.htsim_input->first),
          "-tm",
          fs::absolute(test.htsim_input->second),
          "-mtu",
          std::to_string(scenario.transport.mtu.count()),
          "-linkspeed",
          std::to_string(topology.slowest_rate().count() / (1_Mbps).count()),
          "-q",
          "10000",
          "-pfc_thresholds",
          "190",
          "200",
          "-end",
          "100000",
          "-strat",
          "ecmp_host",
          "-paths",
          "1",
          "-host_queue_type",
          "prio"};
}

}  // namespace

BenchmarkRow run_benchmark(const BenchmarkPlan& plan, const BenchmarkCase& test,
                           const std::function<void(const std::string&)>& announce) {
  BenchmarkRow row;
  row.name = fs::weakly_canonical(test.folder / "config.txt").parent_path().filename();
  const os::TemporaryFolder scratch("weir-bench-");
  const std::string yaml =
      formats::import_files("hpcc",
                            std::array{formats::SourceFile::read(test.folder / "config.txt")})
          .text;
  const Scenario scenario = formats::parse_scenario(yaml, row.name).scenario;
  os::write_file(scratch.path() / "case.yaml", yaml);
  // HPCC writes beside its input.
  for (const fs::directory_entry& file : fs::directory_iterator(test.folder)) {
    if (file.is_regular_file()) {
      os::write_file(scratch.path() / file.path().filename(), os::read_file(file.path(), 1_GB));
    }
  }

  std::optional<os::Usage> own;
  const auto run = [&](const char* who, std::optional<os::Usage>& best,
                       std::vector<std::string> command) {
    announce(fmt::format("{}: {}", row.name, who));
    keep_best(best, time_program(std::move(command), scratch.path()).usage);
  };
  for (int repeat = 0; repeat < plan.repeats; ++repeat) {
    run("Weir", own, {plan.weir, "sim", "case.yaml", "-o", "weir-results", "--threads", "1"});
    if (plan.hpcc) run("HPCC", row.hpcc, {*plan.hpcc, "config.txt"});
    if (plan.htsim && test.htsim_input)
      run("htsim", row.htsim, htsim_command(*plan.htsim, test, scenario));
  }
  row.weir = own.value();
  const formats::Metrics metrics = formats::read_run(scratch.path() / "weir-results").metrics;
  row.hops = static_cast<uint64_t>(metrics.value("fabric.data_packet_hops"_figure).value());
  return row;
}

std::string benchmark_table(const std::vector<BenchmarkRow>& rows) {
  std::string table = fmt::format("{:<20}{:<8}{:>8}{:>10}{:>11}{:>13}{:>15}\n", "case", "program",
                                  "CPU (s)", "Mhops/s", "memory MB", "CPU / Weir", "memory / Weir");
  std::map<std::string, std::vector<double>> ratios;
  for (const BenchmarkRow& row : rows) {
    const auto add = [&](const std::string& program, const os::Usage& usage) {
      const double ratio = usage.cpu_seconds / row.weir.cpu_seconds;
      table += fmt::format(
          "{:<20}{:<8}{:>8.2f}{:>10.2f}{:>11.1f}{:>13.1f}{:>15.1f}\n", row.name, program,
          usage.cpu_seconds, static_cast<double>(row.hops) / 1e6 / usage.cpu_seconds,
          usage.peak_memory.over(1_MB), ratio, usage.peak_memory.over(row.weir.peak_memory));
      return ratio;
    };
    add("Weir", row.weir);
    if (row.hpcc) ratios["HPCC"].push_back(add("HPCC", *row.hpcc));
    if (row.htsim) ratios["htsim"].push_back(add("htsim", *row.htsim));
  }
  for (const auto& [program, each] : ratios) {
    table += fmt::format("{} takes {:.1f} times Weir's CPU time (geometric mean).\n", program,
                         geometric_mean(each));
  }
  return table;
}

}  // namespace weir::bench
