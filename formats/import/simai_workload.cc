// A workload of SimAI as one iteration of a training job, or as a sweep of sizes.
#include "weir/formats/import/simai_workload.h"

#include <algorithm>
#include <array>
#include <boost/range/adaptor/reversed.hpp>
#include <map>
#include <numeric>
#include <set>

#include "weir/core/workload/collectives/planning.h"
#include "weir/formats/import/folding.h"
#include "weir/formats/import/simai_layers.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::simai {
namespace {

constexpr uint32_t kGpusInAServer = 8;

struct Parallelism {
  uint32_t gpus;
  uint32_t tensor;
  uint32_t expert;

  CollectiveCall call_for(const Pass& pass) const {
    const CollectiveKind* kind = usual_algorithms(pass.collective).front();
    switch (pass.group) {
      case Group::tensor:
        return {kind, pass.size, tensor};
      case Group::data:
        return {kind, pass.size, gpus / tensor, tensor};
      case Group::expert:
        return {kind, pass.size, expert, tensor};
      default:
        return {kind, pass.size, gpus / tensor / expert, tensor * expert};
    }
  }
};

// One iteration, as the items of `steps`.
class Iteration {
 public:
  Iteration(const Job& job, const Parallelism& layout) : layout_(layout) {
    const bool is_data_parallel = job.scheme == Scheme::data_parallel;
    for (const Layer& layer : job.layers) {
      computed_ += layer.forward.compute;
      if (!is_data_parallel) communicate(layer, layer.forward, layer.update);
    }
    for (const Layer& layer : boost::adaptors::reverse(job.layers)) {
      if (!is_data_parallel) {
        computed_ += layer.input_gradient.compute;
        communicate(layer, layer.input_gradient, layer.update);
      }
      computed_ += layer.weight_gradient.compute;
      communicate(layer, layer.weight_gradient, std::nullopt);
      if (!is_data_parallel) continue;
      computed_ += layer.input_gradient.compute;
      for (const Pass& pass : {layer.forward, layer.input_gradient})
        leave_out(layer, pass, "a DATA workload sends only weight gradients, as in SimAI");
    }
    end_compute();
  }

  const std::vector<std::string>& steps() const { return steps_; }
  bool communicates() const { return communicates_; }

  void name_what_is_left_out(const std::string& file, Draft& out) const {
    for (const auto& [what, omission] : left_out_) {
      const auto& [collective, why] = what;
      std::vector<std::string> lines;
      for (const int line : omission.lines) lines.push_back(std::to_string(line));
      out.ignored(fmt::format("{}:{}: {} of {}: {}", file, some_of(lines), collective,
                              approximately(omission.bytes), why));
    }
  }

 private:
  struct Omission {
    std::set<int> lines;
    Bytes bytes;
  };

  void leave_out(const Layer& layer, const Pass& pass, const std::string& why) {
    if (!pass.communicates()) return;
    Omission& omission = left_out_[{pass.collective, why}];
    omission.lines.insert(layer.line);
    omission.bytes += pass.size;
  }

  void end_compute() {
    for (; computed_ > Time(); computed_ -= std::min(computed_, 60_s)) {
      steps_.push_back(fmt::format("{{compute: {}}}", to_string(std::min(computed_, 60_s))));
    }
  }

  // One with no `update` to follow it overlaps what comes next.
  void communicate(const Layer& layer, const Pass& pass, std::optional<Time> update) {
    if (!pass.communicates()) return;
    const CollectiveCall call = layout_.call_for(pass);
    if (call.group_size < 2) {
      constexpr std::array kGroups{"tensor-parallel", "data-parallel", "expert-parallel",
                                   "experts' data-parallel"};
      return leave_out(layer, pass,
                       fmt::format("on {} GPUs, its {} group has one rank and sends nothing",
                                   layout_.gpus, kGroups[static_cast<size_t>(pass.group)]));
    }
    end_compute();
    std::string keys;
    if (call.group_size * call.stride != layout_.gpus)
      keys += fmt::format(", group_size: {}", call.group_size);
    if (call.stride > 1) keys += fmt::format(", stride: {}", call.stride);
    communicates_ = true;
    steps_.push_back(fmt::format("{{collective: {}, size: {}{}{}}}", pass.collective,
                                 to_string(pass.size), keys, update ? "" : ", overlap: true"));
    computed_ = update.value_or(Time());
  }

  Parallelism layout_;
  Time computed_;
  bool communicates_ = false;
  std::vector<std::string> steps_;
  std::map<std::pair<std::string_view, std::string>, Omission>
      left_out_;  // by collective and cause
};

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
      if (pass.group == Group::expert || pass.group == Group::expert_data)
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
  if (job.tensor + job.expert + job.stages + job.all_gpus > 0 || job.between_stages > 0_B)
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

// The rows are those of one stage of a pipeline. `topology` is null if there is none.
Parallelism read_parallelism(const Job& job, const Topology* topology, Flags& flags, Draft& out) {
  const uint32_t room = topology != nullptr ? topology->rank_count() : kMostHosts;
  const uint32_t stages = std::max(1U, job.stages);
  if (job.all_gpus % stages != 0)
    job.where.fail("all_gpus is no multiple of pp, so the stages are uneven; correct one of them");
  if (stages > 1 || job.between_stages > 0_B) {
    out.ignored(fmt::format(
        "{}: the traffic between the {} pipeline stages{}: this is one stage", job.where.text(),
        stages,
        job.between_stages > 0_B
            ? fmt::format(", pp_comm's {} for each micro-batch", approximately(job.between_stages))
            : ""));
  }
  Parallelism layout{job.all_gpus / stages, std::max(1U, job.tensor), std::max(1U, job.expert)};
  if (topology != nullptr && layout.gpus == 0) layout.gpus = room / stages;
  if (layout.gpus == 0 || flags.optional("gpus")) {
    layout.gpus =
        flags
            .required("gpus", job.where, "this workload does not say how many GPUs it has",
                      std::to_string(uint64_t{2} * layout.tensor * layout.expert))
            .count(2, room);
  } else if (topology != nullptr && layout.gpus != room) {
    out.assumed(
        layout.gpus > room
            ? fmt::format("the topology's {} GPUs, with fewer data-parallel replicas than a "
                          "stage's {} make",
                          room, layout.gpus)
            : fmt::format("the job takes the first {} of the topology's {} GPUs; --gpus chooses",
                          layout.gpus, room));
    layout.gpus = std::min(layout.gpus, room);
  }
  if (job.tensor == 0 && job.scheme == Scheme::transformer) {
    layout.tensor = layout.gpus;
    out.assumed("all the GPUs are one tensor-parallel group, as in SimAI when the header has none");
  }
  const uint64_t unit = uint64_t{layout.tensor} * layout.expert;
  if (layout.gpus % unit != 0 || layout.gpus > kMostHosts) {
    job.where.fail(fmt::format(
        "{} GPUs cannot run this in groups of {}; give --gpus a multiple of that, up to {}",
        layout.gpus, unit, kMostHosts));
  }
  return layout;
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

  const Parallelism layout = read_parallelism(job, topology, flags, out);
  const Iteration iteration(job, layout);
  if (!iteration.communicates())
    job.where.fail("no collective here has two ranks; give --gpus more of them");
  iteration.name_what_is_left_out(file.path.string(), out);
  if (topology == nullptr) assume_servers(layout.gpus, flags, out);
  out.line("workloads:\n  - name: job\n    kind: training\n    ranks: {}\n    steps:", layout.gpus);
  write_folded(iteration.steps(), "      ", out);
  out.assumed(
      "collectives run in turn on each rank, as NCCL would run them; only the weight gradients' "
      "overlap compute");
}

}  // namespace weir::formats::simai
