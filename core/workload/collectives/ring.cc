#include <algorithm>
#include <utility>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

std::vector<Pipe> pipes_to_next(const Operation& operation, uint32_t first, uint32_t count,
                                const Slicing& slicing) {
  std::vector<Pipe> pipes;
  pipes.reserve(count);
  for (uint32_t member = first; member < first + count; ++member) {
    pipes.push_back(operation.communicator.pipe(operation.group, member,
                                                (member + 1) % operation.group.size(), slicing));
  }
  return pipes;
}

// In each step a member passes on what came in one step earlier. It begins a lap when it has dealt
// with the end of the last.
Frontier ring(const Operation& operation, uint32_t adding_steps, uint32_t copying_steps) {
  const uint32_t members = operation.group.size();
  const Method& method = operation.method();
  const Slicing slicing{
      operation.data, method.slice, {members, adding_steps, copying_steps, method.slices_in_chunk}};
  const uint32_t lap = slicing.ring.slices_in_lap();
  const uint32_t whole_laps = slicing.first_of_last_lap() / lap;
  std::vector<Pipe> pipes = pipes_to_next(operation, 0, members, slicing);
  Frontier arrived(members);
  for (uint32_t member = 0; member < members; ++member) {
    Pipe& pipe = pipes[member];
    arrived[member] = pipes[(member + members - 1) % members].arrived();
    pipe.feed(operation.ready[member]);
    pipe.feed(arrived[member], Pace::behind(method.slices_in_chunk));
    if (whole_laps == 0) continue;
    const StepId lap_ends =
        operation.communicator.receive(operation.group.ranks[member], arrived[member], method.slice,
                                       {1, lap, static_cast<int32_t>(lap)}, whole_laps);
    pipe.feed(lap_ends, {lap, lap_ends == arrived[member] ? lap : 1, 0});
  }
  for (uint32_t member = 0; member < members; ++member)
    pipes[member].open_window(operation.ready[(member + 1) % members]);
  return operation.receive(std::move(arrived),
                           slicing.last_lap() / members / method.slices_in_chunk);
}

// The data goes once round the ring in slices, from `head` to the member before it.
Frontier chain(const Operation& operation, uint32_t head) {
  const uint32_t members = operation.group.size();
  const Bytes slice = pipeline_slice(operation.data.size, operation.method());
  std::vector<Pipe> pipes = pipes_to_next(operation, head, members - 1, {operation.data, slice});
  Frontier has = operation.ready;
  for (uint32_t hop = 0; hop < pipes.size(); ++hop) {
    pipes[hop].feed(has[head + hop], hop == 0 ? Pace::after_all() : Pace::behind(0));
    has[(head + hop + 1) % members] = pipes[hop].arrived();
  }
  for (uint32_t hop = 0; hop < pipes.size(); ++hop)
    pipes[hop].open_window(operation.ready[(head + hop + 1) % members]);
  has[head] = pipes.front().passed_on();
  return operation.receive(std::move(has), std::min(slice, operation.data.size));
}

}  // namespace

Frontier ring_all_reduce(const Operation& operation) {
  return ring(operation, operation.group.size() - 1, operation.group.size() - 1);
}

Frontier ring_reduce_scatter(const Operation& operation) {
  return ring(operation, operation.group.size() - 1, 0);
}

Frontier ring_all_gather(const Operation& operation) {
  return ring(operation, 0, operation.group.size() - 1);
}

Bytes pipeline_slice(Bytes size, const Method& method) {
  if (!method.is_ideal()) return method.slice;
  return std::min(method.slice, std::max(32_KiB, size / kPipelineSlices));
}

Frontier chain_broadcast(const Operation& operation) { return chain(operation, 0); }

Frontier chain_reduce(const Operation& operation) { return chain(operation, 1); }

}  // namespace weir
