#include "weir/core/workload/script_runner.h"

#include "weir/core/random.h"

namespace weir {

ScriptRunner::ScriptRunner(const ScriptPlan& plan, double jitter, uint64_t seed, TaskHost& host)
    : plan_(plan),
      jitter_(jitter),
      seed_(seed),
      host_(host),
      stream_at_(plan.seats.size()),
      accounts_(plan),
      timeline_(plan) {
  cursors_.reserve(plan.actors.size());
  for (uint32_t actor = 0; actor < plan.actors.size(); ++actor)
    cursors_.emplace_back(plan.script_of(actor));
}

void ScriptRunner::begin_iteration(Time now, uint32_t iteration) {
  iteration_ = iteration;
  accounts_.begin_iteration(now);
  for (uint32_t actor = 0; actor < cursors_.size(); ++actor)
    cursors_[actor].restart([&](uint32_t task) { start_task(now, actor, task); });
}

void ScriptRunner::start_task(Time now, uint32_t actor, uint32_t task) {
  const IndexedScript& script = plan_.script_of(actor);
  const IndexedScript::Entry& entry = script.tasks[task];
  accounts_.task_started(now, actor, entry);
  if (entry.slot == kNoCall) {
    host_.wait(now, actor, entry.stream,
               script.computes(entry) ? stretched(entry.compute, actor, task) : entry.compute);
    return;
  }
  const uint32_t seat = plan_.actors[actor].seats[entry.slot];
  stream_at_[seat] = entry.stream;
  host_.enter_call(now, actor, seat);
}

Time ScriptRunner::stretched(Time compute, uint32_t actor, uint32_t task) const {
  const Time slowed = compute.scaled(plan_.actors[actor].slowdown);
  if (jitter_ == 0) return slowed;
  RandomStream draws(seed_, Draw::jitter, hash_of(uint64_t{iteration_} << 32U | task, actor));
  return slowed + slowed.scaled(jitter_ * draws.uniform());
}

void ScriptRunner::task_ended(Time now, uint32_t actor, uint32_t stream) {
  ScriptCursor& cursor = cursors_[actor];
  const uint32_t done = cursor.task_on(stream);
  timeline_.record(actor, done,
                   accounts_.task_ended(now, actor, plan_.script_of(actor).tasks[done]), now);
  cursor.finish(stream, [&](uint32_t task) { start_task(now, actor, task); });
}

}  // namespace weir
