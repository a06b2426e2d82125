#include <fmt/format.h>

#include <bit>

#include "weir/core/workload/collectives/training.h"
#include "weir/core/workload/placement.h"
#include "weir/formats/scenario/call_planner.h"
#include "weir/formats/scenario/patterns.h"

namespace weir::formats {
namespace {

std::vector<RankId> read_members(const WorkloadSource& source) {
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
  }
  if (ranks.size() < 2) hosts.fail("a collective needs company; list at least two hosts");
  return place(ranks, source.section.get(key.placement), source.topology(),
               source.draws(Draw::placement));
}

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

// All but its size and method.
CollectiveCall read_call(const WorkloadSource& source, const Setting& section,
                         const CollectiveKind* kind, const std::vector<RankId>& ranks) {
  const auto& key = keys::of<keys::OneCollective>();
  const auto count = static_cast<uint32_t>(ranks.size());
  CollectiveCall call{kind, 0_B, count};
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
  return call;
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

struct Phase {
  Task task;
  bool overlaps = false;
};

Phase read_phase(const WorkloadSource& source, const Setting& item,
                 const std::vector<RankId>& ranks, CallPlanner& planner, Training::Settings& out) {
  if (item.optional(keys::of<keys::ComputeStep>().compute))
    return {{.compute = item.get(item.allow<keys::ComputeStep>().compute)}};
  const auto& key = item.allow<keys::CollectiveStep>();
  const Choices choices = planner.read_choices(item, item.at(key.collective));
  CollectiveCall call = read_call(source, item, choices.algorithms.front(), ranks);
  call.size = item.get(key.size);
  out.calls.push_back({planner.plan(item, call, choices, ranks), ranks});
  return {{1, static_cast<CallId>(out.calls.size() - 1)}, item.get(key.overlap)};
}

void read_phases(const WorkloadSource& source, const Setting& steps, CallPlanner& planner,
                 Training::Settings& out, std::vector<Phase>& phases) {
  const std::vector<Setting> items = steps.items();
  if (items.empty()) steps.fail("the list is empty; add compute or a collective");
  for (const Setting& item : items) {
    const std::optional<Setting> repeat = item.optional(keys::of<keys::RepeatStep>().repeat);
    if (!repeat) {
      phases.push_back(read_phase(source, item, out.scripts.front().ranks, planner, out));
      continue;
    }
    const size_t first = phases.size();
    const auto& key = item.allow<keys::RepeatStep>();
    read_phases(source, item.at(key.steps), planner, out, phases);
    const size_t length = phases.size() - first;
    const size_t end = first + length * item.get(key.repeat);
    if (end > keys::kMostPhases) repeat->fail("this makes over a million steps; lower it");
    while (phases.size() < end) phases.push_back(phases[phases.size() - length]);
  }
}

// A collective starts after all the steps before it, and later compute waits for it unless it
// overlaps.
std::vector<Task> tasks_of(const std::vector<Phase>& phases) {
  std::vector<Task> tasks;
  std::optional<uint32_t> computed;
  std::optional<uint32_t> awaited;
  for (const auto& [task, overlaps] : phases) {
    const auto place = static_cast<uint32_t>(tasks.size());
    tasks.push_back(task);
    const bool is_compute = task.call == kNoCall;
    if (const auto earlier = std::exchange(is_compute ? awaited : computed, std::nullopt))
      tasks.back().after = {*earlier};
    if (!overlaps) (is_compute ? computed : awaited) = place;
  }
  return tasks;
}

}  // namespace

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

Patterns read_patterns(const WorkloadSource& source, const keys::TrainingJob& key) {
  const Setting& section = source.section;
  Training::Settings settings;
  const std::vector<RankId> ranks = read_members(source);
  settings.scripts = {{ranks}};
  const Setting steps = section.at(key.steps);
  CallPlanner planner(source, CallPlanner::Job::training);
  std::vector<Phase> phases;
  read_phases(source, steps, planner, settings, phases);
  settings.scripts.front().tasks = tasks_of(phases);
  settings.communicator = planner.finish(steps);
  settings.jitter = section.get(key.jitter);
  if (std::ranges::none_of(phases, [](const Phase& phase) { return phase.task.call == kNoCall; })) {
    section.refuse(key.stragglers, steps, "without a compute step");
    if (settings.jitter > 0) section.refuse(key.jitter, steps, "without a compute step");
  }
  if (const auto stragglers = section.optional(key.stragglers)) {
    for (const auto& [name, slowdown] : stragglers->entries()) {
      const RankId rank = read_rank(slowdown, name, source.topology());
      if (std::ranges::count(ranks, rank) == 0) {
        slowdown.fail("this is not one of the job's hosts; name one that is");
      }
      settings.slowdowns[rank] = keys::kSlowdown.read(slowdown);
    }
  }
  return {std::make_shared<Training>(std::move(settings))};
}

}  // namespace weir::formats
