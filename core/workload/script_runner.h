#pragma once

#include <vector>

#include "weir/core/workload/rank_accounts.h"
#include "weir/core/workload/script_plan.h"
#include "weir/core/workload/timeline_recorder.h"

namespace weir {

// What carries out a rank's tasks. It tells the runner of each one's end, in a later event.
class TaskHost {
 public:
  virtual void wait(Time now, uint32_t actor, uint32_t stream, Time duration) = 0;
  virtual void enter_call(Time now, uint32_t actor, uint32_t seat) = 0;

 protected:
  ~TaskHost() = default;
};

// Takes each rank through its script. A host calls it only for its own ranks.
class ScriptRunner {
 public:
  // Each compute task takes up to `jitter` longer, as a share.
  ScriptRunner(const ScriptPlan& plan, double jitter, uint64_t seed, TaskHost& host);

  void begin_iteration(Time now, uint32_t iteration);
  void task_ended(Time now, uint32_t actor, uint32_t stream);
  void call_ended(Time now, uint32_t seat) {
    task_ended(now, plan_.seats[seat].actor, stream_at_[seat]);
  }
  void end_iteration(Time now) { accounts_.end_iteration(now); }

  RankAccounts& accounts() { return accounts_; }
  const RankAccounts& accounts() const { return accounts_; }
  Timeline timeline() const { return timeline_.timeline(); }

 private:
  void start_task(Time now, uint32_t actor, uint32_t task);
  Time stretched(Time compute, uint32_t actor, uint32_t task) const;

  const ScriptPlan& plan_;
  double jitter_;
  uint64_t seed_;
  TaskHost& host_;
  uint32_t iteration_ = 0;
  std::vector<ScriptCursor> cursors_;  // by actor
  std::vector<uint32_t> stream_at_;    // by seat
  RankAccounts accounts_;
  TimelineRecorder timeline_;
};

}  // namespace weir
