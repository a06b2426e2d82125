// A job's scripts in the form in which they are run: who meets whom, and what waits for what.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/workload/script.h"

namespace weir {

// One script, which its ranks share. Its streams, and the calls that it makes, are numbered afresh
// from 0.
struct IndexedScript {
  struct Entry {
    Time compute;
    uint32_t slot;  // of its call in `calls`, or kNoCall
    uint32_t stream;
    uint32_t label;
    uint32_t next;  // on its stream; the number of tasks if there is none
    uint32_t end_of_waits;
    uint32_t end_of_followers;
  };
  struct Stream {
    StreamId id;
    uint32_t first_task;
  };
  struct Use {
    CallId call;
    uint32_t times;
  };

  // The tasks on other streams that a task waits for.
  std::span<const uint32_t> waits_of(uint32_t task) const {
    return {waits.data() + (task == 0 ? 0 : tasks[task - 1].end_of_waits),
            waits.data() + tasks[task].end_of_waits};
  }
  // Those on any stream that wait for it, in order.
  std::span<const uint32_t> followers_of(uint32_t task) const {
    return {followers.data() + (task == 0 ? 0 : tasks[task - 1].end_of_followers),
            followers.data() + tasks[task].end_of_followers};
  }
  bool computes(const Entry& task) const {
    return task.slot == kNoCall && streams[task.stream].id == kComputeStream;
  }

  std::vector<Entry> tasks;
  std::vector<Stream> streams;
  std::vector<Use> calls;
  std::vector<uint32_t> waits;
  std::vector<uint32_t> followers;
  std::vector<std::string> labels;
  double compute_seconds = 0;  // of one iteration, which may be more than a Time holds
};

struct ScriptPlan {
  static constexpr uint32_t kNoActor = UINT32_MAX;

  // One that some script makes, and that differs from all the others.
  struct Call {
    CallId origin;  // in the job's own list
    std::string_view name;
    Bytes size;
    uint32_t communicator;
    Parallelism parallelism;
    bool is_send;
    bool is_barrier;  // no member can end it before all have begun it
    uint32_t first_seat;
    uint32_t end_of_seats;
  };
  // Ranks that make one call together. Those that never make it have no group.
  struct Group {
    CallId call;
    uint32_t first_seat;
    uint32_t end_of_seats;
    uint32_t times;  // in an iteration

    uint32_t size() const { return end_of_seats - first_seat; }
  };
  // One rank's part in one call.
  struct Seat {
    RankId rank;
    uint32_t actor;
    uint32_t group;
    uint32_t times;  // its group's, unless the job is at fault
  };
  // A rank with a script.
  struct Actor {
    RankId rank;
    uint32_t script;
    double slowdown;              // of its compute
    std::vector<uint32_t> seats;  // by its script's slots
  };

  const IndexedScript& script_of(uint32_t actor) const { return scripts[actors[actor].script]; }
  const Call& call_of(uint32_t seat) const { return calls[groups[seats[seat].group].call]; }
  // Its call's name, or "receive".
  std::string_view kind_at(uint32_t seat) const;
  // Its label, or else its kind.
  std::string_view name_of(uint32_t actor, uint32_t task) const;

  std::vector<IndexedScript> scripts;
  std::vector<Call> calls;
  std::vector<Group> groups;  // call by call
  std::vector<Seat> seats;    // group by group
  std::vector<Actor> actors;  // script by script
};

// `distinct` gives the place in `calls` of each call that a task may name. On one rank, a call
// waits for its own last use, and a collective for the last of its communicator.
IndexedScript index_script(const Script& script, std::span<const CallId> distinct,
                           std::span<const ScriptPlan::Call> calls);

// How far one rank has come in its script.
class ScriptCursor {
 public:
  explicit ScriptCursor(const IndexedScript& script)
      : script_(&script), streams_(script.streams.size()) {}

  // Each of these two calls `start(task)` for the tasks that it sets off, in the script's order.
  template <class Start>
  void restart(Start start) {
    for (size_t i = 0; i < streams_.size(); ++i) streams_[i] = {script_->streams[i].first_task};
    for (const IndexedScript::Stream& stream : script_->streams) try_task(stream.first_task, start);
  }
  template <class Start>
  void finish(uint32_t stream, Start start) {
    const uint32_t done = streams_[stream].task;
    streams_[stream] = {script_->tasks[done].next};
    for (const uint32_t task : script_->followers_of(done)) try_task(task, start);
  }

  // The first that has not ended; the number of tasks if all have.
  uint32_t task_on(uint32_t stream) const { return streams_[stream].task; }
  bool has_ended(uint32_t task) const { return task_on(script_->tasks[task].stream) > task; }

 private:
  struct Place {
    uint32_t task = 0;
    uint32_t waits_met = 0;
    bool is_running = false;
  };

  template <class Start>
  void try_task(uint32_t task, Start& start) {
    Place& place = streams_[script_->tasks[task].stream];
    if (place.task != task || place.is_running) return;
    for (const std::span<const uint32_t> waits = script_->waits_of(task);
         place.waits_met < waits.size(); ++place.waits_met) {
      if (!has_ended(waits[place.waits_met])) return;
    }
    place.is_running = true;
    start(task);
  }

  const IndexedScript* script_;
  std::vector<Place> streams_;
};

}  // namespace weir
