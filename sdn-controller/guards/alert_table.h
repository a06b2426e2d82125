#pragma once

#include <map>
#include <utility>

#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// The active alarms. Each goes into a plan once when it is raised, and once when it is cleared.
class AlertTable {
 public:
  // `subject` tells apart the alarms of one kind.
  void raise(Time now, Alert::Kind kind, size_t subject, const std::string& text) {
    if (active_.emplace(std::pair(kind, subject), text).second)
      transitions_.push_back({now, kind, true, text});
  }
  void clear(Time now, Alert::Kind kind, size_t subject) {
    if (auto alarm = active_.extract({kind, subject}))
      transitions_.push_back({now, kind, false, std::move(alarm.mapped())});
  }

  bool is_active(Alert::Kind kind, size_t subject) const {
    return active_.contains({kind, subject});
  }
  const std::map<std::pair<Alert::Kind, size_t>, std::string>& active() const { return active_; }
  std::vector<Alert> take_transitions() { return std::exchange(transitions_, {}); }

 private:
  std::map<std::pair<Alert::Kind, size_t>, std::string> active_;
  std::vector<Alert> transitions_;
};

}  // namespace weir::sdn
