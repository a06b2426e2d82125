#include "weir/formats/scenario/collectives.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "weir/core/workload/parallel/shares.h"
#include "weir/core/workload/placement.h"
#include "weir/formats/scenario/call_planner.h"

namespace weir::formats {
namespace {

std::optional<uint32_t> read_divisor(const Setting& section, const keys::Key<uint32_t>& key,
                                     uint32_t whole) {
  const std::optional<uint32_t> part = section.given(key.up_to(std::max(key.values.least, whole)));
  if (part && whole % *part != 0)
    section.at(key).fail(fmt::format("groups must be equal; use a divisor of {}", whole));
  return part;
}

// The ranks that share a host or a leaf; on one switch, a near-square arrangement.
uint32_t natural_local_size(const WorkloadSource& source, const std::vector<RankId>& ranks,
                            const CollectiveCall& call) {
  const uint32_t near = count_neighbours(ranks, source.topology()) / call.stride;
  if (near > 1 && near < call.group_size && call.group_size % near == 0) return near;
  uint32_t best = 1;
  for (uint32_t size = 2; size * size <= call.group_size; ++size) {
    if (call.group_size % size == 0) best = size;
  }
  return best;
}

// One, a list, or {from, to, factor} as nccl-tests' -b, -e and -f.
std::vector<Bytes> read_sizes(const Setting& field) {
  std::vector<Bytes> sizes;
  if (field.is(Node::Kind::mapping)) {
    const auto& key = field.allow<keys::SizeRange>();
    const Bytes from = field.get(key.from);
    const Bytes to = field.get(key.to.from(from));
    const int64_t factor = field.get(key.factor);
    for (Bytes size = from; size <= to; size = size * factor) sizes.push_back(size);
    return sizes;
  }
  for (const Setting& item : field.one_or_more()) {
    const Bytes size = keys::kSize.read(item);
    if (std::ranges::count(sizes, size) != 0) item.fail("this size is listed twice; remove one");
    if (sizes.size() == kMostSizes) item.fail("a sweep has at most 64 sizes; remove some");
    sizes.push_back(size);
  }
  if (sizes.empty()) field.fail("the list is empty; add a size");
  return sizes;
}

std::vector<double> read_numbers(const Setting& list, uint32_t count, std::string_view of_what) {
  const std::vector<Setting> items = list.items();
  if (items.size() != count) {
    list.fail(fmt::format("this has {} numbers; give one to each of the {} {}", items.size(), count,
                          of_what));
  }
  std::vector<double> numbers;
  numbers.reserve(count);
  for (const Setting& item : items) numbers.push_back(keys::kProportion.read(item));
  return numbers;
}

void refuse_zeros(const Setting& field, const std::vector<double>& weights) {
  if (std::ranges::none_of(weights, [](double weight) { return std::isnormal(weight); }))
    field.fail("every weight is 0; raise one");
}

std::vector<double> read_shares(const Setting& section, const CollectiveCall& call) {
  const auto& key = keys::of<keys::OneCollective>();
  if (call.kind->run != all_to_all) section.refuse(key.shares, section, "but in an all-to-all");
  const std::optional<Setting> field = section.optional(key.shares);
  if (!field) {
    section.refuse(key.reverse, section, "without `shares`");
    return {};
  }
  const uint32_t members = call.group_size;
  if (members > keys::kMostShares)
    field->fail("an uneven all-to-all has at most 1,024 ranks in a group; use smaller groups");
  constexpr std::string_view kMembers = "ranks of a group";
  const std::vector<Setting> rows = field->items();
  std::vector<double> shares;
  if (rows.empty() || !rows.front().is(Node::Kind::list)) {
    shares = shares_of_receivers(read_weights(*field, members, kMembers));
  } else if (rows.size() != members) {
    field->fail(fmt::format("this has {} rows; give one to each of the {} {}", rows.size(), members,
                            kMembers));
  } else {
    for (const Setting& row : rows) {
      const std::vector<double> weights = read_numbers(row, members, kMembers);
      shares.insert(shares.end(), weights.begin(), weights.end());
    }
    refuse_zeros(*field, shares);
    shares = shares_of_matrix(std::move(shares), members);
  }
  return section.get(key.reverse) ? reversed_shares(shares, members) : shares;
}

}  // namespace

std::vector<double> read_weights(const Setting& list, uint32_t count, std::string_view of_what) {
  std::vector<double> weights = read_numbers(list, count, of_what);
  refuse_zeros(list, weights);
  return weights;
}

std::vector<RankId> read_members(const WorkloadSource& source, std::optional<uint64_t> wanted) {
  const auto& key = keys::of<keys::OneCollective>();
  const Setting hosts = source.section.at(key.hosts);
  std::vector<RankId> ranks = read_ranks(hosts, source.topology());
  if (const std::optional<uint32_t> most = source.section.given(key.ranks_per_host)) {
    std::vector<uint32_t> taken(source.topology().host_count());
    std::vector<RankId> kept;
    for (const RankId rank : ranks) {
      if (taken[source.topology().host_of(rank)]++ < *most) kept.push_back(rank);
    }
    ranks = std::move(kept);
  }
  if (const std::optional<uint32_t> count = source.section.given(key.ranks)) {
    if (*count > ranks.size()) {
      source.section.at(key.ranks).fail(fmt::format(
          "the hosts have only {} ranks; lower this, or use a larger topology", ranks.size()));
    }
    ranks.resize(*count);
  } else if (wanted && *wanted < ranks.size()) {
    ranks.resize(*wanted);
  }
  if (ranks.size() < 2) hosts.fail("a collective needs company; list at least two hosts");
  return place(ranks, source.section.get(key.placement), source.topology(),
               source.draws(Draw::placement));
}

CollectiveCall read_call(const WorkloadSource& source, const Setting& section,
                         const CollectiveKind* kind, const std::vector<RankId>& ranks,
                         std::optional<uint32_t> group_size) {
  const auto& key = keys::of<keys::OneCollective>();
  const auto count = static_cast<uint32_t>(ranks.size());
  CollectiveCall call{kind, 0_B, group_size.value_or(count)};
  if (const auto stride = read_divisor(section, key.stride, count)) {
    call.stride = *stride;
    call.group_size = count / call.stride;
    if (call.group_size < 2)
      section.at(key.stride).fail("this leaves each rank alone; use a smaller stride");
  }
  call.group_size =
      read_divisor(section, key.group_size, call.group_size).value_or(call.group_size);

  const Setting algorithm = section.at(key.algorithm);
  if (call.kind->run == halving_doubling_all_reduce && !std::has_single_bit(call.group_size)) {
    algorithm.fail(fmt::format(
        "halving-doubling needs a power of two ranks, not {}; use ring or tree", call.group_size));
  }
  if (call.kind->run == doubling_all_gather && !std::has_single_bit(call.group_size))
    algorithm.fail(
        fmt::format("doubling needs a power of two ranks, not {}; use ring", call.group_size));
  if (call.is_in_network() && source.scenario.switching.scheduled)
    algorithm.fail(
        "a scheduled fabric's switches see only cells, which they cannot add up; use ring or tree");
  if (call.kind->run != hierarchical_all_reduce) {
    section.refuse(key.local_size, algorithm, "unless the algorithm is hierarchical");
  } else if (const auto local = read_divisor(section, key.local_size, call.group_size)) {
    call.local_size = *local;
  } else {
    call.local_size = natural_local_size(source, ranks, call);
  }
  call.shares = read_shares(section, call);
  return call;
}

Patterns read_patterns(const WorkloadSource& source, const keys::OneCollective& key) {
  const std::vector<RankId> ranks = read_members(source);
  const Setting& section = source.section;
  CallPlanner planner(source, CallPlanner::Job::collective);
  const Choices choices =
      planner.read_choices(section, section.at(keys::of<keys::Workload>().kind));
  CollectiveCall call = read_call(source, section, choices.algorithms.front(), ranks);
  std::vector<CollectiveCall> calls;
  for (const Bytes size : read_sizes(section.at(key.size))) {
    call.size = size;
    calls.push_back(planner.plan(section, call, choices, ranks));
  }
  const CommunicatorSettings settings = planner.finish(section.at(key.algorithm));
  Patterns patterns;
  for (const CollectiveCall& planned : calls)
    patterns.push_back(std::make_shared<Collective>(ranks, planned, settings));
  return patterns;
}

}  // namespace weir::formats
