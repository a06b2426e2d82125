// The algorithms in which members exchange whole blocks.
#include <bit>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

// Each member sends its `block` to the one that `partner` names, of which no two are the same.
template <class Block, class Partner>
Frontier exchange(const Operation& operation, const Frontier& ready, Block block, Partner partner) {
  Frontier received(ready.size());
  for (uint32_t member = 0; member < ready.size(); ++member) {
    const uint32_t other = partner(member);
    received[other] = operation.communicator.pipe(operation.group, member, other)
                          .send(block(member), ready[member], ready[other]);
  }
  return received;
}

Frontier shift_by(const Operation& operation, uint32_t distance, Bytes size) {
  return exchange(
      operation, operation.ready, [&](uint32_t /*member*/) { return Portion{.size = size}; },
      [&](uint32_t member) { return (member + distance) % operation.group.size(); });
}

// Each member with each of those from 1 to `farthest` after it.
std::vector<std::pair<uint32_t, uint32_t>> pairs_within(uint32_t members, uint32_t farthest) {
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t distance = 1; distance <= farthest; ++distance) {
    for (uint32_t member = 0; member < members; ++member)
      pairs.emplace_back(member, (member + distance) % members);
  }
  return pairs;
}

// Each other member's share of the data goes to the first member, or comes from it.
Frontier with_root(const Operation& operation, bool is_inward) {
  const uint32_t members = operation.group.size();
  const Bytes share = operation.data.size / members;
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t member = 1; member < members; ++member)
    pairs.emplace_back(is_inward ? member : 0, is_inward ? 0 : member);
  if (!operation.method().is_ideal()) return send_in_rounds(operation, pairs, share);
  Frontier done(members, kNoStep);
  for (const auto& [from, to] : pairs) {
    const uint32_t member = is_inward ? from : to;
    done[member] = operation.communicator.pipe(operation.group, from, to)
                       .send({.size = share}, operation.ready[from], operation.ready[to]);
    done[0] = operation.communicator.graph().join(done[0], done[member]);
  }
  return done;
}

}  // namespace

Frontier direct_gather(const Operation& operation) { return with_root(operation, true); }

Frontier direct_scatter(const Operation& operation) { return with_root(operation, false); }

// In each round a member swaps all that it has with a partner twice as far away.
Frontier doubling_all_gather(const Operation& operation) {
  const uint32_t members = operation.group.size();
  Frontier done = operation.ready;
  for (uint32_t distance = 1; distance < members; distance *= 2) {
    done = exchange(
        operation, done,
        [&](uint32_t /*member*/) {
          return Portion{.size = operation.data.size / members * distance};
        },
        [&](uint32_t member) { return member ^ distance; });
  }
  return done;
}

Frontier send_to_next(const Operation& operation) {
  if (operation.method().is_ideal()) return shift_by(operation, 1, operation.data.size);
  return send_in_rounds(operation, pairs_within(operation.group.size(), 1), operation.data.size);
}

Frontier send_to_second(const Operation& operation) {
  if (!operation.method().is_ideal())
    return send_in_rounds(operation, {{0, 1}}, operation.data.size);
  const StepId arrived = operation.communicator.pipe(operation.group, 0, 1)
                             .send(operation.data, operation.ready[0], operation.ready[1]);
  return {arrived, arrived};
}

Frontier all_to_all(const Operation& operation) {
  const uint32_t members = operation.group.size();
  if (!operation.method().is_ideal()) {
    return send_in_rounds(operation, pairs_within(members, members - 1),
                          operation.data.size / members);
  }
  Frontier done(members, kNoStep);
  // Each member starts with a different peer.
  for (uint32_t distance = 1; distance < members; ++distance) {
    const Frontier received = shift_by(operation, distance, operation.data.size / members);
    for (uint32_t member = 0; member < members; ++member) {
      done[member] = operation.communicator.graph().join(done[member], received[member]);
    }
  }
  return done;
}

// Near partners swap the large blocks, which keeps most of the data off the spines.
Frontier halving_doubling_all_reduce(const Operation& operation) {
  const int rounds = std::countr_zero(operation.group.size());
  Frontier done = operation.ready;
  for (int step = 0; step < 2 * rounds; ++step) {
    const int round = step < rounds ? step : 2 * rounds - 1 - step;
    const auto partner = [&](uint32_t member) { return member ^ (1U << round); };
    // While halving a member gives away its partner's half, and while doubling it shares its own.
    const auto block = [&](uint32_t member) {
      const uint32_t keeper = step < rounds ? partner(member) : member;
      Portion half{operation.data.offset, operation.data.size, step < rounds};
      for (int bit = 0; bit <= round; ++bit) {
        half.size = half.size / 2;
        half.offset += half.size * (keeper >> bit & 1U);
      }
      return half;
    };
    done = exchange(operation, done, block, partner);
  }
  return done;
}

}  // namespace weir
