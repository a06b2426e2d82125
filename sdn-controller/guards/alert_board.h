#pragma once

#include <map>
#include <utility>

#include "weir/core/telemetry/plan.h"

namespace weir::sdn {

// The alarms that stand. Each goes into a plan once when it is raised, and once when it is cleared.
class AlertBoard {
 public:
  // `subject` tells apart the alarms of one kind.
  void raise(Time now, Alert::Kind kind, size_t subject, const std::string& text) {
    if (standing_.emplace(std::pair(kind, subject), text).second)
      news_.push_back({now, kind, true, text});
  }
  void clear(Time now, Alert::Kind kind, size_t subject) {
    if (auto alarm = standing_.extract({kind, subject}))
      news_.push_back({now, kind, false, std::move(alarm.mapped())});
  }

  bool stands(Alert::Kind kind, size_t subject) const {
    return standing_.contains({kind, subject});
  }
  const std::map<std::pair<Alert::Kind, size_t>, std::string>& standing() const {
    return standing_;
  }
  std::vector<Alert> take_news() { return std::exchange(news_, {}); }

 private:
  std::map<std::pair<Alert::Kind, size_t>, std::string> standing_;
  std::vector<Alert> news_;
};

}  // namespace weir::sdn
