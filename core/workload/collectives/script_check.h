// Finds, before any run, why a job's ranks would wait for ever. It takes every call for a meeting,
// which no member ends before all have begun it, and it expands none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/core/workload/collectives/training.h"

namespace weir {

// `settings.scripts[script].tasks[task]`, at one of that script's ranks.
struct TaskPlace {
  RankId rank;
  uint32_t script;
  uint32_t task;

  bool operator==(const TaskPlace&) const = default;
};

struct ScriptFault {
  enum class Kind : uint8_t {
    unmatched,     // one place: a call that `absent`, which is in its group, never meets
    out_of_order,  // two places: different collectives at the same turn of one communicator
    circle,        // calls, at each of which its rank waits for that of the next, or of the first
  };

  Kind kind;
  std::vector<TaskPlace> places;
  RankId absent = 0;
  std::string sentence{};  // with no capital and no full stop
};

std::optional<ScriptFault> check_scripts(const Training::Settings& settings,
                                         const RankNamer& name_of);
std::optional<ScriptFault> check_scripts(const ScriptPlan& plan, const RankNamer& name_of);

}  // namespace weir
