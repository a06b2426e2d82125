#include "weir/core/workload/script_plan.h"

#include <unordered_map>
#include <utility>

#include "weir/core/assert.h"

namespace weir {
namespace {

void list_followers(IndexedScript& script) {
  const auto count = static_cast<uint32_t>(script.tasks.size());
  std::vector<uint32_t> last_on_stream(script.streams.size());
  const auto each_wait = [&](auto visit) {
    for (uint32_t task = 0; task < count; ++task) {
      const uint32_t stream = script.tasks[task].stream;
      const uint32_t before = std::exchange(last_on_stream[stream], task);
      if (task != script.streams[stream].first_task) {
        script.tasks[before].next = task;
        visit(script.tasks[before], task);
      }
      for (const uint32_t earlier : script.waits_of(task)) visit(script.tasks[earlier], task);
    }
  };
  each_wait([](IndexedScript::Entry& first, uint32_t /*then*/) { ++first.end_of_followers; });
  uint32_t total = 0;
  for (IndexedScript::Entry& task : script.tasks)
    total += std::exchange(task.end_of_followers, total);
  script.followers.resize(total);
  each_wait([&](IndexedScript::Entry& first, uint32_t then) {
    script.followers[first.end_of_followers++] = then;
  });
}

}  // namespace

IndexedScript index_script(const Script& script, std::span<const CallId> distinct,
                           std::span<const ScriptPlan::Call> calls) {
  IndexedScript out;
  out.labels = script.labels;
  out.tasks.reserve(script.tasks.size());
  std::unordered_map<StreamId, uint32_t> streams;
  std::unordered_map<CallId, uint32_t> slots;
  std::unordered_map<uint32_t, uint32_t> last_of_send;
  std::unordered_map<uint32_t, uint32_t> last_of_communicator;
  const auto count = static_cast<uint32_t>(script.tasks.size());
  for (uint32_t place = 0; place < count; ++place) {
    const Task& task = script.tasks[place];
    const uint32_t stream =
        streams.try_emplace(task.stream, static_cast<uint32_t>(streams.size())).first->second;
    if (stream == out.streams.size()) out.streams.push_back({task.stream, place});
    const auto wait_for = [&](uint32_t earlier) {
      WEIR_ASSERT(earlier < place);
      if (out.tasks[earlier].stream != stream) out.waits.push_back(earlier);
    };
    for (const uint32_t earlier : task.after) wait_for(earlier);
    uint32_t slot = kNoCall;
    if (task.call != kNoCall) {
      const CallId call = distinct[task.call];
      slot = slots.try_emplace(call, static_cast<uint32_t>(slots.size())).first->second;
      if (slot == out.calls.size()) out.calls.push_back({call, 0});
      ++out.calls[slot].times;
      const auto [last, is_first] =
          calls[call].is_send ? last_of_send.try_emplace(call, place)
                              : last_of_communicator.try_emplace(calls[call].communicator, place);
      if (!is_first) wait_for(std::exchange(last->second, place));
    }
    out.tasks.push_back({task.compute, slot, stream, task.label, count,
                         static_cast<uint32_t>(out.waits.size()), 0});
    if (out.computes(out.tasks.back())) out.compute_seconds += task.compute.over(1_s);
  }
  list_followers(out);
  return out;
}

std::string_view ScriptPlan::name_of(uint32_t actor, uint32_t task) const {
  const IndexedScript& script = script_of(actor);
  const IndexedScript::Entry& entry = script.tasks[task];
  if (!script.labels[entry.label].empty()) return script.labels[entry.label];
  if (entry.slot == kNoCall) return script.computes(entry) ? "compute" : "wait";
  return kind_at(actors[actor].seats[entry.slot]);
}

std::string_view ScriptPlan::kind_at(uint32_t seat) const {
  const Call& call = call_of(seat);
  return call.is_send && seat != groups[seats[seat].group].first_seat ? "receive" : call.name;
}

}  // namespace weir
