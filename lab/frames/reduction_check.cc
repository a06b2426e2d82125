#include "weir/lab/frames/reduction_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "weir/core/error.h"

namespace weir::lab {
namespace {

void add_values(std::span<const uint8_t> from, std::span<uint8_t> to) {
  using Block = uint8_t __attribute__((vector_size(16)));
  size_t at = 0;
  for (; at + sizeof(Block) <= to.size(); at += sizeof(Block)) {
    Block a;
    Block b;
    std::memcpy(&a, &from[at], sizeof(a));
    std::memcpy(&b, &to[at], sizeof(b));
    b += a;
    std::memcpy(&to[at], &b, sizeof(b));
  }
  for (; at < to.size(); ++at) to[at] += from[at];
}

void combine(std::span<const uint8_t> from, std::span<uint8_t> to, bool adding) {
  if (adding) return add_values(from, to);
  std::copy_n(from.data(), from.size(), to.data());
}

size_t count_messages_with_values(const WorkloadGraph& graph) {
  size_t count = 0;
  for (const Step& step : graph.steps()) {
    for (uint32_t run = 0; run < step.count; ++run)
      count += graph.portion_of(step, run).size > 0_B ? 1U : 0U;
  }
  return count;
}

}  // namespace

ReductionCheck::ReductionCheck(const Scenario& scenario, const TrafficPlan& plan, Bytes most_memory)
    : scenario_(scenario), queue_pairs_(plan.queue_pairs), streams_(plan.queue_pairs.size()) {
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    const WorkloadSpec& spec = scenario.workloads[i];
    if (spec.pattern->traits().collective != "all-reduce") continue;
    std::optional<Reduction> reduction = spec.pattern->reduction();
    if (!reduction ||
        reduction->size * std::ssize(reduction->groups) * std::ssize(reduction->groups[0]) >
            most_memory) {
      unchecked_.push_back(spec.name);
      continue;
    }
    const TrafficPlan::Workload& planned = plan.workloads[i];
    workloads_.push_back(
        {spec, planned.graph, std::move(*reduction), count_messages_with_values(planned.graph)});
    for (size_t qp = 0; qp < 2 * planned.graph.connections().size(); ++qp) {
      (streams_[planned.first_qp + qp] = std::make_unique<Stream>())->workload = &workloads_.back();
    }
  }
}

void ReductionCheck::fill_first_iterations() {
  for (Checked& workload : workloads_) fill(workload);
}

void ReductionCheck::fill(Checked& workload) const {
  const auto size = static_cast<size_t>(workload.reduction.size.count());
  workload.transfers_left = workload.transfers;
  for (const std::vector<RankId>& group : workload.reduction.groups) {
    Values& sum = workload.sums.emplace_back(size);
    for (const RankId rank : group) {
      Values& values = workload.buffers[rank] = Values(size + sizeof(uint64_t));
      const uint64_t start = hash_of(scenario_.seed, uint64_t{rank} << 32U | workload.iteration);
      for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t eight = mix(start + at);
        std::memcpy(&values[at], &eight, sizeof(eight));
      }
      values.resize(size);
      add_values(values, sum);
    }
  }
}

void ReductionCheck::compare(Checked& workload) {
  for (size_t group = 0; group < workload.sums.size(); ++group) {
    const Values& sum = workload.sums[group];
    for (const RankId rank : workload.reduction.groups[group]) {
      const Values& values = workload.buffers[rank];
      values_checked_ += values.size();
      if (values == sum) continue;
      const auto [found, expected] = std::ranges::mismatch(values, sum);
      throw RunError(fmt::format(
          "in iteration {} of workload '{}', value {} of {} was reduced to {}, and should be {}",
          workload.iteration, workload.spec.name, found - values.begin(),
          scenario_.topology.rank_name(rank), *found, *expected));
    }
  }
  workload.buffers.clear();
  workload.sums.clear();
  ++workload.iteration;
}

std::span<uint8_t> ReductionCheck::values_of(QpId qp, const Portion& portion) {
  auto& buffers = streams_[qp]->workload->buffers;
  const auto buffer = buffers.find(queue_pairs_[qp].rank);
  // A packet may be sent again, for want of an ACK, after its iteration has been checked.
  if (buffer == buffers.end() || portion.size <= 0_B) return {};
  return std::span(buffer->second)
      .subspan(static_cast<size_t>(portion.offset.count()),
               static_cast<size_t>(portion.size.count()));
}

Portion ReductionCheck::part_in(const Message& message, uint64_t packet) const {
  const Bytes mtu = scenario_.transport.mtu;
  const Bytes before = mtu * static_cast<int64_t>(packet - message.first);
  return {message.portion.offset + before, std::min(mtu, message.portion.size - before)};
}

size_t ReductionCheck::payload_size(const Message& message, uint64_t packet) const {
  const Bytes mtu = scenario_.transport.mtu;
  const Bytes left = message.size - mtu * static_cast<int64_t>(packet - message.first);
  return static_cast<size_t>(std::min(mtu, left).count());
}

void ReductionCheck::posted(QpId sender, StepId step, uint32_t run, Bytes size) {
  Stream* stream = streams_[sender].get();
  if (stream == nullptr) return;
  const WorkloadGraph& graph = stream->workload->graph;
  const Portion portion = graph.portion_of(graph.steps()[step], run);
  if (portion.size > 0_B && stream->workload->transfers_left == 0) fill(*stream->workload);
  const Bytes mtu = scenario_.transport.mtu;
  const uint64_t first = stream->posted;
  stream->posted += static_cast<uint64_t>((size + mtu - 1_B).count() / mtu.count());
  stream->messages.push_back({first, stream->posted, size, portion});
}

std::span<const uint8_t> ReductionCheck::payload_of(QpId sender, const RcHeader& header) {
  if (!streams_[sender]) return {};
  for (const Message& message : streams_[sender]->messages) {
    const uint64_t packet = message.first + ((header.psn - message.first) & kPsnMask);
    if (packet >= message.end) continue;
    const std::span<const uint8_t> values = values_of(sender, part_in(message, packet));
    const size_t size = payload_size(message, packet);
    if (values.empty() || values.size() == size) return values;
    padded_.assign(values.begin(), values.end());
    padded_.resize(size);
    return padded_;
  }
  return {};
}

void ReductionCheck::receive(QpId sender, uint32_t psn, std::span<const uint8_t> payload) {
  Stream* stream = streams_[sender].get();
  if (stream == nullptr || psn != (stream->received & kPsnMask) ||
      stream->delivered == stream->messages.size())
    return;
  const Message& message = stream->messages[stream->delivered];
  const uint64_t packet = stream->received++;
  const std::span<uint8_t> place = values_of(far_qp(sender), part_in(message, packet));
  if (payload.size() == payload_size(message, packet))
    combine(payload.first(place.size()), place, message.portion.is_added);
}

void ReductionCheck::delivered(QpId sender) {
  Stream* stream = streams_[sender].get();
  if (stream == nullptr) return;
  const Portion& portion = stream->messages[stream->delivered++].portion;
  if (portion.size == 0_B) return;
  if (queue_pairs_[sender].within_host) {
    combine(values_of(sender, portion), values_of(far_qp(sender), portion), portion.is_added);
  }
  if (--stream->workload->transfers_left == 0) compare(*stream->workload);
}

void ReductionCheck::acknowledged(QpId sender) {
  Stream* stream = streams_[sender].get();
  if (stream == nullptr) return;
  stream->messages.pop_front();
  --stream->delivered;
}

}  // namespace weir::lab
