#include "weir/formats/chakra/import_chakra.h"

#include <algorithm>

#include "weir/core/error.h"
#include "weir/formats/chakra/job.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/keys/format.h"
#include "weir/formats/keys/limits.h"

namespace weir::formats {
namespace chakra {
namespace {

std::optional<Roofline> read_roofline(Flags& flags) {
  const std::optional<Field> tflops = flags.optional("tflops");
  if (!tflops) return std::nullopt;
  Roofline roofline{tflops->number(0.001, 1e6) * 1e12};
  if (const std::optional<Field> rate = flags.optional("memory-bandwidth"))
    roofline.bytes_a_second = rate->number(1, 1e6) * 1e9;
  return roofline;
}

void check_durations(const TracedJob& job, Flags& flags, Draft& out) {
  const Reading& reading = job.reading;
  if (reading.nodes_with_only_work == 0) {
    if (const std::optional<Field> tflops = flags.optional("tflops"))
      tflops->fail(
          "no node gives num_ops in place of a duration, so this has no effect; remove it");
  } else if (!reading.roofline && reading.timed_nodes == 0) {
    throw InputError(job.traces.front().path.string() +
                     ": its compute has num_ops and no durations; give what a GPU achieves, as in "
                     "--tflops 400");
  } else if (!reading.roofline) {
    out.ignored(fmt::format("{} nodes with num_ops and no duration; --tflops gives them one",
                            reading.nodes_with_only_work));
  }
}

// Compute that is left with no time becomes a node that only passes its dependencies on.
void scale_compute(TracedJob& job, Flags& flags) {
  const std::optional<Field> scale = flags.optional("compute-scale");
  const std::optional<Field> cpu_ops = flags.optional("cpu-ops");
  const double factor = scale ? scale->number(0, 1000) : 1;
  const bool keeps_cpu = !cpu_ops || cpu_ops->boolean();
  bool has_cpu = false;
  bool has_compute = false;
  for (Trace& trace : job.traces) {
    for (TraceNode& node : trace.nodes) {
      const bool is_cpu = node.kind == TraceNode::Kind::cpu;
      if (!is_cpu && node.kind != TraceNode::Kind::gpu) continue;
      has_cpu |= is_cpu;
      has_compute = true;
      node.duration = node.duration.scaled(is_cpu && !keeps_cpu ? 0 : factor);
      if (node.duration > kLongestTime)
        trace.fail(node, job.reading.texts, "it takes over an hour; lower --compute-scale");
      if (node.duration == Time()) node.kind = TraceNode::Kind::other;
    }
  }
  if (cpu_ops && !has_cpu) cpu_ops->fail("the traces have no CPU operations; remove this");
  if (scale && !has_compute) scale->fail("the traces have no compute; remove this");
}

// Whether there are both, and no call waits for a kernel, however indirectly.
bool calls_ignore_kernels(const Trace& trace) {
  std::vector<bool> follows_kernel(trace.nodes.size());
  bool has_cpu = false;
  bool has_kernel = false;
  for (size_t i = 0; i < trace.nodes.size(); ++i) {
    const TraceNode& node = trace.nodes[i];
    has_cpu |= node.kind == TraceNode::Kind::cpu;
    has_kernel |= node.kind == TraceNode::Kind::gpu;
    follows_kernel[i] = node.kind == TraceNode::Kind::gpu ||
                        std::ranges::any_of(trace.dependencies_of(node), [&](uint32_t earlier) {
                          return follows_kernel[earlier];
                        });
    if (follows_kernel[i] &&
        (node.kind == TraceNode::Kind::collective || node.kind == TraceNode::Kind::send))
      return false;
  }
  return has_cpu && has_kernel;
}

void note_what_is_left_out(const TracedJob& job, Draft& out) {
  const Reading& reading = job.reading;
  if (reading.memory_nodes > 0) {
    out.ignored(
        fmt::format("the time of {} memory nodes: Weir has no remote memory. What depends on "
                    "them keeps its order",
                    reading.memory_nodes));
  }
  if (reading.has_call_trees)
    out.ignored("control dependencies: in a trace from PyTorch they name a node's caller");
  if (reading.calls_in_some_dimensions > 0) {
    out.ignored(fmt::format("involved_dim of {} collectives: each runs in the whole of its group",
                            reading.calls_in_some_dimensions));
  }
  if (reading.cpu_calls > 0) {
    out.assumed(fmt::format("{} communication nodes on the CPU with no size only launch a kernel",
                            reading.cpu_calls));
  }
  if (calls_ignore_kernels(job.traces.front())) {
    out.warning(
        "no communication in the trace depends on a GPU's compute, so each call starts as "
        "soon as the CPU launches it");
  }
}

void assume_fabric(const TracedJob& job, Rate rate, Flags& flags, Draft& out) {
  const std::optional<Field> given = flags.optional("gpus-per-host");
  const uint32_t gpus = given ? given->count(1, kMostNics) : 1;
  write_assumed_topology((job.ranks + gpus - 1) / gpus, gpus, rate, out);
  if (!given) out.assumed("each GPU is a host with no NVLink; --gpus-per-host puts several in one");
}

Draft convert(const TraceFiles& files, Flags& flags) {
  Draft out;
  TracedJob job;
  job.reading.roofline = read_roofline(flags);
  const std::optional<Rate> rate = flags.rate();
  for (const auto& [rank, path] : files.by_rank)
    job.traces.push_back(read_trace(path, rank, job.reading));
  find_groups(job, files, flags, out);
  match_calls(job, out);
  check_durations(job, flags, out);
  scale_compute(job, flags);
  const std::vector<NodeOrder> orders = order_nodes(job, rate.value_or(LinkSpec{}.rate));
  if (job.meetings.empty()) {
    throw InputError(job.traces.front().path.string() +
                     ": no rank sends anything; give the traces of a job that communicates");
  }
  note_what_is_left_out(job, out);
  out.line("version: {}", kScenarioVersion);
  if (rate) assume_fabric(job, *rate, flags, out);
  out.line("workloads:\n  - name: job\n    kind: program");
  write_program(job, orders, out);
  return out;
}

}  // namespace
}  // namespace chakra

Draft import_chakra(std::span<const std::string> arguments, Flags flags) {
  Draft out = chakra::convert(chakra::find_trace_files(arguments), flags);
  flags.refuse_unused();
  return out;
}

}  // namespace weir::formats
