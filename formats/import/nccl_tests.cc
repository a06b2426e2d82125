// The tests in logs of nccl-tests as workloads, with what was measured.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "weir/formats/import/importers.h"
#include "weir/formats/import/nccl_hardware.h"
#include "weir/formats/import/nccl_settings.h"
#include "weir/formats/import/nccl_workload.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

std::string sizes_of(const nccl::Series& series, Bytes most, Draft& out) {
  std::vector<Bytes> sizes;
  for (const auto& [size, busbw] : series.busbw) {
    if (size <= most || sizes.empty()) sizes.push_back(size);
  }
  if (sizes.size() < series.busbw.size()) out.ignored("the runs of sizes above --max-size");
  if (sizes.back() > most)
    out.assumed("a test whose sizes are all above --max-size runs its smallest");
  if (sizes.back() > 256_MiB) {
    out.assumed(fmt::format("sizes are run up to {}; --max-size 256MiB makes a shorter run",
                            approximately(sizes.back())));
  }
  const size_t step = (sizes.size() + kMostSizes - 1) / kMostSizes;
  if (step > 1) out.ignored(fmt::format("all but one size in {}, since a sweep has 64", step));
  bool doubles = sizes.size() > 2 && step == 1;
  std::vector<std::string> names;
  for (size_t i = 0; i < sizes.size(); i += step) {
    doubles = doubles && (i == 0 || sizes[i] == sizes[i - 1] * 2);
    names.push_back(to_string(sizes[i]));
  }
  return doubles ? fmt::format("{{from: {}, to: {}}}", names.front(), names.back())
                 : fmt::format("[{}]", fmt::join(names, ", "));
}

void keep_first_ranks(nccl::Job& job, const Field& gpus, Draft& out) {
  const auto ranks = static_cast<uint32_t>(job.seats.size());
  const uint32_t kept = gpus.count(2, ranks);
  if (kept == ranks) return;
  if (job.groups.size != ranks)
    gpus.fail("a test that is split into groups keeps all its ranks; remove this");
  out.ignored(fmt::format(
      "the measurements, since they are of {} ranks and --gpus keeps the first {}", ranks, kept));
  job.seats.resize(kept);
  job.groups.size = kept;
  job.is_whole = false;
}

void assume_cluster(const std::vector<nccl::Job>& jobs, Flags& flags, Draft& out) {
  uint32_t hosts = 0;
  uint32_t gpus = 0;
  for (const nccl::Job& job : jobs) {
    hosts = std::max(hosts, job.hosts());
    gpus = std::max(gpus, job.gpus_per_host());
  }
  if (hosts == 1)
    out.assumed("the ranks are the GPUs of one server, so the test says nothing of a fabric");
  if (const std::optional<Rate> rate = flags.rate()) {
    write_assumed_topology(hosts, gpus, *rate, out);
  } else {
    out.assumed(
        fmt::format("a topology with room for these hosts and their GPUs, {} x {}; --rate adds "
                    "one, and --gpus takes fewer",
                    hosts, gpus));
  }
}

void write_sweeps(const std::vector<nccl::Job>& jobs, const nccl::Hardware& hardware, Bytes most,
                  Draft& out) {
  out.line("workloads:");
  std::map<std::string, int> counts;
  std::string previous;
  for (const nccl::Job& job : jobs) {
    const std::vector<std::string> keys = nccl::keys_of_settings(job, hardware, out);
    for (const nccl::Series& series : job.run->series) {
      std::string name = nccl::series_name(job, series.largest.operands);
      if (const int count = ++counts[name]; count > 1) name += fmt::format("-{}", count);
      nccl::write_workload(job, series.largest.operands, name, keys, out);
      if (!previous.empty()) out.line("    after: {}", quoted_yaml(previous));
      out.line("    size: {}", sizes_of(series, most, out));
      previous = name;
      if (!job.is_whole) continue;
      out.line("    measured_busbw_GBps:");
      for (const auto& [size, busbw] : series.busbw)
        out.line("      {}: {}", to_string(size), busbw);
    }
  }
}

}  // namespace

void import_nccl_tests(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  const std::vector<nccl::Run> runs = nccl::read_runs(files, ledger, out);
  std::vector<nccl::Job> jobs = nccl::jobs_of(runs, flags, out);
  const nccl::Hardware hardware = nccl::hardware_of(jobs);
  if (const std::optional<Field> gpus = flags.optional("gpus")) {
    for (nccl::Job& job : jobs) keep_first_ranks(job, *gpus, out);
  }
  assume_cluster(jobs, flags, out);
  nccl::write_calibration(hardware, out);
  nccl::write_transport(jobs, out);
  const std::optional<Field> limit = flags.optional("max-size");
  write_sweeps(jobs, hardware, limit ? limit->quantity(1_B, kLargestSize) : kLargestSize, out);
  out.ignored("the in-place figures, and the warm-up and repeats: each size runs once");
}

}  // namespace weir::formats
