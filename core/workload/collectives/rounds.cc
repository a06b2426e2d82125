// The order of NCCL's sends: ncclP2pSchedule in src/init.cc, and src/include/channel.h.
//
// Ranks form sets of up to 8 in a host. In each round every rank sends to the one that is so many
// sets and so many places after it. The rounds to one set share a channel, and a channel runs 8
// rounds at a time.
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <tuple>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

constexpr uint32_t kSendStream = 6;

// For each distance between sets, its turn. They come as the triangular numbers: 0, 1, 3, 6...
std::vector<uint32_t> turns_of_distances(uint32_t sets) {
  std::vector<uint32_t> turns(sets);
  uint32_t turn = 0;
  const uint32_t wrap = std::bit_ceil(sets);
  for (uint32_t i = 0, distance = 0; i < wrap; distance = (distance + ++i) % wrap) {
    if (distance < sets) turns[distance] = turn++;
  }
  return turns;
}

// The last grant comes a window before the last slice has been copied.
StepId finish_sending(const Operation& operation, RankId rank, StepId granted, Bytes size) {
  const Method& method = operation.method();
  Communicator& communicator = operation.communicator;
  const Stage stage =
      stage_of(method, communicator.settings().calibration.value_or(Calibration()), true);
  const Bytes left = std::min(size, method.slice * method.slices_in_window);
  const auto slices =
      std::max<int64_t>(1, (left + method.slice - 1_B).count() / method.slice.count());
  return communicator.graph().add_delay(
      rank, stage.overhead * slices + time_to_send(left, stage.rate),
      communicator.graph().join(granted, communicator.once_launched(rank, kNoStep)));
}

struct Round {
  uint32_t channel;
  uint32_t batch;
  uint32_t turn;
  Send send;
};

// What one member does in one batch.
struct MemberBatch {
  std::vector<StepId> steps;
  Bytes largest;
  bool receives = false;
};

std::vector<Round> schedule_rounds(const Operation& operation, const std::vector<Send>& sends) {
  const Method& method = operation.method();
  const std::vector<std::vector<uint32_t>> hosts = members_by_host(operation);
  uint32_t in_set = hosts.size() > 1 ? kRoundsAtOnce : 1;
  for (const auto& host : hosts) in_set = std::gcd(in_set, static_cast<uint32_t>(host.size()));
  const uint32_t sets = operation.group.size() / in_set;
  const std::vector<uint32_t> turns = turns_of_distances(sets);

  std::vector<Round> rounds;
  rounds.reserve(sends.size());
  for (const Send& send : sends) {
    const uint32_t turn = turns[(send.to / in_set + sets - send.from / in_set) % sets];
    const uint32_t batch = turn / method.send_channels * in_set / kRoundsAtOnce;
    rounds.push_back({turn % method.send_channels, batch, turn, send});
  }
  std::ranges::sort(rounds, {}, [](const Round& round) {
    return std::tuple(round.channel, round.batch, round.turn, round.send.from, round.send.to);
  });
  return rounds;
}

}  // namespace

Frontier send_in_rounds(const Operation& operation, const std::vector<Send>& sends) {
  const std::vector<Round> rounds = schedule_rounds(operation, sends);
  const bool is_in_one_host = members_by_host(operation).size() == 1;
  WorkloadGraph& graph = operation.communicator.graph();
  Group group = operation.group;
  group.stream = kSendStream;
  MemberWaits done(group.size());
  Frontier ready;
  std::map<uint32_t, MemberBatch> by_member;
  for (size_t i = 0; i < rounds.size(); ++i) {
    const auto& [channel, batch, turn, send] = rounds[i];
    if (i == 0 || rounds[i - 1].channel != channel) ready = operation.ready;
    group.nic = group.channel + turn;
    const Pipe pipe =
        operation.communicator.send(group, send.from, send.to, {.size = send.size}, ready);
    for (const auto& [member, step] :
         {std::pair(send.from, pipe.passed_on()), std::pair(send.to, pipe.arrived())}) {
      MemberBatch& own = by_member[member];
      own.steps.push_back(step);
      own.largest = std::max(own.largest, send.size);
      own.receives |= member == send.to;
    }
    if (i + 1 < rounds.size() && rounds[i + 1].channel == channel && rounds[i + 1].batch == batch)
      continue;
    for (const auto& [member, own] : by_member) {
      const RankId rank = group.ranks[member];
      const StepId step = graph.join(own.steps);
      ready[member] =
          own.receives || is_in_one_host
              ? operation.communicator.receive(rank, step,
                                               std::min(own.largest, operation.method().slice))
              : finish_sending(operation, rank, graph.join(step, ready[member]), own.largest);
      done.add(member, ready[member]);
    }
    by_member.clear();
  }
  return done.join(graph);
}

}  // namespace weir
