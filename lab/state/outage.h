#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "weir/core/units.h"

namespace weir::lab {

// When a daemon of the lab that has died is started again, and what the run's warnings say of it.
// Like a service manager, it gives up on one that keeps dying.
class Outage {
 public:
  bool has_begun() const { return since_.has_value(); }
  // Returns the warning.
  std::string begin(Time now, std::string_view daemon) {
    since_ = now;
    return fmt::format("at {} the run went on without {}", approximately(now), daemon);
  }
  void end() { since_.reset(); }

  bool is_restart_due(Time now, Time restart_after) const {
    return since_ && now - *since_ >= restart_after && restarts_ < kMostRestarts;
  }
  // Returns the warning.
  std::string end_by_restart(Time now, std::string_view daemon) {
    end();
    ++restarts_;
    return fmt::format("at {} {} was started again{}", approximately(now), daemon,
                       restarts_ == kMostRestarts ? ", for the last time" : "");
  }

 private:
  static constexpr int kMostRestarts = 10;

  std::optional<Time> since_;
  int restarts_ = 0;
};

}  // namespace weir::lab
