#pragma once

#include <array>
#include <utility>
#include <vector>

#include "weir/core/workload/rank_time.h"
#include "weir/core/workload/script_plan.h"

namespace weir {

// Charges each moment in which a rank does not compute to the task that held its compute up: the
// one whose end set the compute off, and before that had begun, the one whose end set that off.
//
// A host writes only to the accounts of its own ranks.
class RankAccounts {
 public:
  explicit RankAccounts(const ScriptPlan& plan);

  void begin_iteration(Time now);
  // A task starts with the iteration, or straight after the end of the task that sets it off.
  void task_started(Time now, uint32_t actor, const IndexedScript::Entry& task);
  // Returns when it started.
  Time task_ended(Time now, uint32_t actor, const IndexedScript::Entry& task);
  void end_iteration(Time now);
  // These two are called between iterations.
  void mark() { marked_ = {totals_, longest_compute_}; }
  void repeat_since_mark(uint32_t times);

  // These two are over the iterations that have ended. The first is in the order of the ranks.
  std::vector<RankTime> totals() const;
  // Of whichever rank computed longest in each.
  Time longest_compute() const { return longest_compute_; }

 private:
  // By parallelism, and then the bubble.
  using Waits = std::array<Time, kParallelismNames.size() + 1>;

  struct Running {
    Time since;
    Waits before{};  // from the end of the rank's last compute until then
  };
  struct alignas(64) Account {
    bool is_computing = false;
    Parallelism last_call = Parallelism::other;
    Time idle_since{};
    Time last_end{};
    Waits uncharged{};  // from `idle_since` to `last_end`
    Time compute{};     // these two are of this iteration
    Waits charged{};
    std::vector<Running> streams{};
  };
  // A peer is at most one pass ahead, so it never writes to the time that a rank reads.
  struct Entries {
    std::array<Time, 2> times{};
    uint32_t count = 0;
  };

  // Until then, the rank waits for a stage of the pipeline that is not ready.
  Time end_of_bubble(uint32_t seat) const;

  const ScriptPlan& plan_;
  bool has_pipeline_;
  std::vector<Account> accounts_;  // these two are by actor
  std::vector<RankTime> totals_;
  std::vector<Entries> entries_;  // by seat
  Time longest_compute_;
  std::pair<std::vector<RankTime>, Time> marked_;  // the totals, and the longest compute
};

}  // namespace weir
