// The algorithms in which members exchange whole blocks.
#include <bit>
#include <cmath>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

// Each member sends its `block` to the one that `partner` names, of which no two are the same.
template <class Block, class Partner>
Frontier exchange(const Operation& operation, const Frontier& ready, Block block, Partner partner) {
  Frontier received(ready.size());
  for (uint32_t member = 0; member < ready.size(); ++member) {
    const uint32_t other = partner(member);
    received[other] =
        operation.communicator.send(operation.group, member, other, block(member), ready).arrived();
  }
  return received;
}

// All at once for a bare algorithm, where a member is done when all that it receives has arrived.
// With `awaits_sends`, so must all that it sends.
Frontier send_all(const Operation& operation, const std::vector<Send>& sends, bool awaits_sends) {
  if (!operation.method().is_ideal()) return send_in_rounds(operation, sends);
  MemberWaits done(operation.group.size());
  for (const auto& [from, to, size] : sends) {
    const StepId arrived =
        operation.communicator.send(operation.group, from, to, {.size = size}, operation.ready)
            .arrived();
    done.add(to, arrived);
    if (awaits_sends) done.add(from, arrived);
  }
  return done.join(operation.communicator.graph());
}

// From each member to each of those from 1 to `farthest` after it, so that each starts with a
// different peer.
std::vector<Send> sends_within(uint32_t members, uint32_t farthest, Bytes size) {
  std::vector<Send> sends;
  for (uint32_t distance = 1; distance <= farthest; ++distance) {
    for (uint32_t member = 0; member < members; ++member)
      sends.push_back({member, (member + distance) % members, size});
  }
  return sends;
}

// Each other member's share of the data goes to the first member, or comes from it.
Frontier with_root(const Operation& operation, bool is_inward) {
  const uint32_t members = operation.group.size();
  std::vector<Send> sends;
  for (uint32_t member = 1; member < members; ++member)
    sends.push_back(
        {is_inward ? member : 0, is_inward ? 0 : member, operation.data.size / members});
  return send_all(operation, sends, true);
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
  return send_all(operation, sends_within(operation.group.size(), 1, operation.data.size), false);
}

Frontier send_to_second(const Operation& operation) {
  return send_all(operation, {{0, 1, operation.data.size}}, true);
}

Frontier all_to_all(const Operation& operation) {
  const uint32_t members = operation.group.size();
  std::vector<Send> sends = sends_within(members, members - 1, operation.data.size / members);
  if (operation.shares.empty()) return send_all(operation, sends, false);
  const auto share_of = [&](const Send& send) {
    const std::vector<uint32_t>& listed_at = operation.group.listed_at;
    return operation.shares[size_t{listed_at[send.from]} * members + listed_at[send.to]];
  };
  std::erase_if(sends, [&](const Send& send) { return share_of(send) == 0; });
  for (Send& send : sends)
    send.size = Bytes(std::llround(operation.data.size.over(1_B) * share_of(send)));
  return send_all(operation, sends, false);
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
