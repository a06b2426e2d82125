// A workload of SimAI as one iteration of a training job, or as a sweep of sizes.
#include "weir/formats/import/simai_workload.h"

#include <algorithm>
#include <map>
#include <set>

#include "weir/formats/import/simai_layers.h"
#include "weir/formats/import/simai_steps.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::simai {
namespace {

constexpr uint32_t kGpusInAServer = 8;

uint32_t gpus_in_assumed_server(uint32_t gpus) {
  return gpus > kGpusInAServer && gpus % kGpusInAServer == 0 ? kGpusInAServer : 1;
}

void assume_servers(uint32_t gpus, Flags& flags, Draft& out) {
  const uint32_t in_server = gpus_in_assumed_server(gpus);
  const std::optional<Rate> rate = flags.rate();
  if (rate) write_assumed_topology(gpus / in_server, in_server, *rate, out);
  if (rate && in_server == 1)
    out.assumed("each GPU is a host with no NVLink, so that all of the job crosses the fabric");
}

using Sweeps = std::map<std::string_view, std::set<Bytes>>;  // by collective

Sweeps gather_sweeps(const Job& job, Draft& out) {
  constexpr size_t kMostNamed = 100;
  Sweeps sweeps;
  std::map<std::string, std::vector<std::string>> left_out;  // the lines of each
  for (const Layer& layer : job.layers) {
    std::set<std::string> losses;
    for (const Pass& pass : {layer.forward, layer.input_gradient, layer.weight_gradient}) {
      if (pass.compute + layer.update > Time()) losses.insert("compute time: a sweep has none");
      if (!pass.communicates()) continue;
      if (pass.group == RankGroup::expert || pass.group == RankGroup::expert_data)
        losses.insert(
            fmt::format("the expert groups of {}: it runs on all the ranks", pass.collective));
      if (!sweeps[pass.collective].insert(pass.size).second)
        losses.insert(
            fmt::format("a repeated size of {}: a sweep runs each once", pass.collective));
    }
    for (const std::string& loss : losses) left_out[loss].push_back(std::to_string(layer.line));
  }
  for (const auto& [what, lines] : left_out)
    out.ignored(fmt::format("{}:{}: {}", *job.where.source, some_of(lines, kMostNamed), what));
  return sweeps;
}

// Each row is one size of a collective among all the ranks.
void write_benchmark(const Job& job, uint32_t gpus_of_topology, Flags& flags, Draft& out) {
  std::optional<Field> gpus = flags.optional("gpus");
  if (gpus_of_topology == 0 && flags.rate()) {
    gpus =
        flags.required("gpus", job.where, "this workload does not say how many GPUs it has", "16");
    assume_servers(gpus->count(2, kMostHosts), flags, out);
  }
  if (job.tensor + job.expert + job.stages + job.all_gpus + job.micro_batches +
              job.layers_in_stage >
          0 ||
      job.between_stages > 0_B)
    out.ignored(job.where.text() + ": the header's keys, which a MICRO workload has no use for");
  const Sweeps sweeps = gather_sweeps(job, out);
  if (sweeps.empty()) job.where.fail("no row has a collective; add one");
  out.line("workloads:");
  std::string_view previous;
  for (const auto& [collective, sizes] : sweeps) {
    out.line("  - kind: {}", collective);
    if (gpus) out.line("    ranks: {}", gpus->count(2, kMostHosts));
    if (!previous.empty()) out.line("    after: {}", previous);
    std::vector<std::string> names;
    for (const Bytes size : sizes) names.push_back(to_string(size));
    out.line("    size: [{}]", fmt::join(names, ", "));
    previous = collective;
  }
  out.assumed(
      "each size runs once, in turn, on all the ranks and with no compute; SimAI runs only the "
      "first row");
}

// `topology` is null if there is none.
uint32_t count_gpus(const Job& job, uint64_t unit, const Topology* topology, Flags& flags,
                    Draft& out) {
  const uint32_t room = topology != nullptr ? topology->rank_count() : kMostHosts;
  if (flags.optional("gpus") || (job.all_gpus == 0 && topology == nullptr)) {
    return flags
        .required("gpus", job.where, "this workload does not say how many GPUs it has",
                  std::to_string(2 * unit))
        .count(2, room);
  }
  if (job.all_gpus == 0) return room;
  if (topology == nullptr || job.all_gpus == room) return job.all_gpus;
  if (job.all_gpus < room) {
    out.assumed(fmt::format("the job takes the first {} of the topology's {} GPUs; --gpus chooses",
                            job.all_gpus, room));
    return job.all_gpus;
  }
  if (room < unit) {
    job.where.fail(fmt::format(
        "the job needs at least {} GPUs, and the topology has {}; give a larger one, or --rate in "
        "its place",
        unit, room));
  }
  const auto gpus = static_cast<uint32_t>(room - room % unit);
  out.assumed(
      fmt::format("the {} GPUs that the topology has room for, with fewer data-parallel "
                  "replicas than the header's {} make",
                  gpus, job.all_gpus));
  return gpus;
}

ParallelSizes read_sizes(const Job& job, const Topology* topology, Flags& flags, Draft& out) {
  ParallelSizes sizes{std::max(1U, job.tensor), 1, std::max(1U, job.expert),
                      std::max(1U, job.stages)};
  const auto unit = [&] { return uint64_t{sizes.tensor} * sizes.expert * sizes.pipeline; };
  const uint32_t gpus = count_gpus(job, unit(), topology, flags, out);
  if (job.tensor == 0 && job.scheme == Scheme::transformer) {
    sizes.tensor = std::max(1U, gpus / sizes.pipeline);
    out.assumed(
        "a stage's GPUs are one tensor-parallel group, as in SimAI when the header has none");
  }
  if (gpus % unit() != 0 || gpus > kMostHosts) {
    job.where.fail(fmt::format(
        "{} GPUs cannot run this in groups of {}; give --gpus a multiple of that, up to {}", gpus,
        unit(), kMostHosts));
  }
  sizes.data = gpus / sizes.tensor / sizes.pipeline;
  return sizes;
}

}  // namespace

bool starts_a_workload(const Row& first) {
  const std::string_view word = first.word(0);
  return word.starts_with("HYBRID_") || word == "MICRO" || word == "DATA" || word == "MODEL" ||
         word == "DISTRIBUTED_INFERENCE";
}

void write_workload(const SourceFile& file, const Topology* topology, Flags& flags, Ledger& ledger,
                    Draft& out) {
  const Job job = read_job(file, ledger, out);
  if (job.scheme == Scheme::benchmark)
    return write_benchmark(job, topology != nullptr ? topology->rank_count() : 0, flags, out);

  const ParallelSizes sizes = read_sizes(job, topology, flags, out);
  if (topology == nullptr) assume_servers(sizes.ranks(), flags, out);
  out.line("workloads:\n  - name: job\n    kind: training");
  write_iteration(job, sizes, out);
}

}  // namespace weir::formats::simai
