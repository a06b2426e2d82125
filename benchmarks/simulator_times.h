// Times Weir beside other simulators, on the same input and in the same run.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "weir/os/process.h"

namespace weir::bench {

struct BenchmarkCase {
  std::filesystem::path folder;  // with HPCC's config.txt, and the files that it names
  // htsim's topology and traffic files for the same case, if it is to run.
  std::optional<std::pair<std::filesystem::path, std::filesystem::path>> htsim_input;
};

struct BenchmarkPlan {
  std::filesystem::path weir;
  std::optional<std::filesystem::path> hpcc;
  std::optional<std::filesystem::path> htsim;
  int repeats = 1;
};

struct BenchmarkRow {
  std::string name;
  uint64_t hops = 0;
  os::Usage weir;
  std::optional<os::Usage> hpcc;
  std::optional<os::Usage> htsim;
};

// The programs take turns, and each gets its best of the repeats. `announce` hears of each run.
BenchmarkRow run_benchmark(const BenchmarkPlan& plan, const BenchmarkCase& test,
                           const std::function<void(const std::string&)>& announce);

std::string benchmark_table(const std::vector<BenchmarkRow>& rows);

}  // namespace weir::bench
