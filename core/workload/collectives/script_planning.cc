#include "weir/core/workload/collectives/script_planning.h"

#include <algorithm>
#include <unordered_map>

#include "weir/core/assert.h"
#include "weir/core/random.h"

namespace weir {
namespace {

constexpr uint32_t kNoSeat = UINT32_MAX;

uint64_t hash_of_call(const Training::Call& call) {
  uint64_t hash = hash_of(static_cast<uint64_t>(call.collective.size.count()), call.communicator);
  for (const RankId rank : call.ranks) hash = hash * kGoldenGamma + rank;
  return hash;
}

// Returns, for each of the job's calls that a script makes, its place in the plan's.
std::vector<CallId> list_distinct_calls(const Training::Settings& settings, ScriptPlan& plan) {
  std::vector<CallId> distinct(settings.calls.size(), kNoCall);
  std::unordered_map<uint64_t, std::vector<CallId>> by_hash;
  for (const Script& script : settings.scripts) {
    if (script.ranks.empty()) continue;
    for (const Task& task : script.tasks) {
      if (task.call == kNoCall || distinct[task.call] != kNoCall) continue;
      const Training::Call& call = settings.calls[task.call];
      std::vector<CallId>& alike = by_hash[hash_of_call(call)];
      const auto equal = std::ranges::find_if(
          alike, [&](CallId known) { return settings.calls[plan.calls[known].origin] == call; });
      if (equal != alike.end()) {
        distinct[task.call] = *equal;
        continue;
      }
      alike.push_back(distinct[task.call] = static_cast<CallId>(plan.calls.size()));
      const CollectiveCall& collective = call.collective;
      plan.calls.push_back({task.call, collective.kind->name, collective.size, call.communicator,
                            call.parallelism, collective.kind == &send_kind(),
                            collective.is_barrier(), 0, 0});
    }
  }
  return distinct;
}

void seat_ranks(const Training::Settings& settings, ScriptPlan& plan) {
  std::unordered_map<RankId, uint32_t> actors;
  for (uint32_t actor = 0; actor < plan.actors.size(); ++actor) {
    const bool is_new = actors.try_emplace(plan.actors[actor].rank, actor).second;
    WEIR_ASSERT(is_new);
  }
  std::vector<std::unordered_map<CallId, uint32_t>> slots(plan.scripts.size());
  for (size_t script = 0; script < slots.size(); ++script) {
    const std::vector<IndexedScript::Use>& uses = plan.scripts[script].calls;
    for (uint32_t slot = 0; slot < uses.size(); ++slot) slots[script][uses[slot].call] = slot;
  }
  const auto next_seat = [&] { return static_cast<uint32_t>(plan.seats.size()); };
  // Returns how often the rank makes the call.
  const auto add_seat = [&](RankId rank, CallId call) -> uint32_t {
    const uint32_t place = next_seat();
    ScriptPlan::Seat& seat = plan.seats.emplace_back(
        ScriptPlan::Seat{rank, ScriptPlan::kNoActor, static_cast<uint32_t>(plan.groups.size()), 0});
    const auto known = actors.find(rank);
    if (known == actors.end()) return 0;
    ScriptPlan::Actor& actor = plan.actors[seat.actor = known->second];
    const auto slot = slots[actor.script].find(call);
    if (slot == slots[actor.script].end()) return 0;
    WEIR_ASSERT(actor.seats[slot->second] == kNoSeat);
    actor.seats[slot->second] = place;
    return seat.times = plan.scripts[actor.script].calls[slot->second].times;
  };
  for (CallId id = 0; id < plan.calls.size(); ++id) {
    const Training::Call& call = settings.calls[plan.calls[id].origin];
    plan.calls[id].first_seat = next_seat();
    for (const std::vector<RankId>& ranks : call.collective.groups_of(call.ranks)) {
      const uint32_t first = next_seat();
      uint32_t times = 0;
      for (const RankId rank : ranks) times = std::max(times, add_seat(rank, id));
      if (times > 0) {
        plan.groups.push_back({id, first, next_seat(), times});
      } else {
        plan.seats.resize(first);
      }
    }
    plan.calls[id].end_of_seats = next_seat();
  }
  // A rank makes only calls that it is in.
  for (const ScriptPlan::Actor& actor : plan.actors)
    WEIR_ASSERT(std::ranges::count(actor.seats, kNoSeat) == 0);
}

}  // namespace

ScriptPlan plan_scripts(const Training::Settings& settings) {
  ScriptPlan plan;
  const std::vector<CallId> distinct = list_distinct_calls(settings, plan);
  plan.scripts.resize(settings.scripts.size());
  for (uint32_t id = 0; id < settings.scripts.size(); ++id) {
    const Script& script = settings.scripts[id];
    if (!script.ranks.empty()) plan.scripts[id] = index_script(script, distinct, plan.calls);
    for (const RankId rank : script.ranks) {
      const auto straggler = settings.slowdowns.find(rank);
      plan.actors.push_back({rank, id,
                             straggler == settings.slowdowns.end() ? 1 : straggler->second,
                             std::vector<uint32_t>(plan.scripts[id].calls.size(), kNoSeat)});
    }
  }
  seat_ranks(settings, plan);
  return plan;
}

}  // namespace weir
