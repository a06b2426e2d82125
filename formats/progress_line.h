#pragma once

#include <chrono>
#include <string>

#include "weir/core/results/progress.h"
#include "weir/core/results/result.h"

namespace weir::formats {

// Shows a run's progress on standard error: one line redrawn on a terminal, and otherwise a line
// every few seconds, for logs.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);

  void operator()(const Progress& progress);
  // `how` follows the time at which it ended.
  void finish(const RunResult& result, const std::string& how = "") const;

 private:
  using Clock = std::chrono::steady_clock;

  void print(const std::string& status, bool last) const;

  std::string label_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_shown_ = started_;
};

}  // namespace weir::formats
