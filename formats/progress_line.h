#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "weir/core/results/progress.h"
#include "weir/core/results/result.h"
#include "weir/formats/time_left.h"

namespace weir::formats {

// Shows a run's progress on standard error: one line redrawn on a terminal, and otherwise a line
// now and then, for logs. Any thread may call it.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);

  void note(const Progress& progress);
  // For work that has no share done: "writing the results".
  void begin(std::string phase);
  // Shows that time passes, if nothing else has lately.
  void refresh();
  // `how` follows the time at which it ended.
  void finish(const RunResult& result, const std::string& how = "");

 private:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - started_; }
  void print(bool is_last);

  std::string label_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  Seconds last_shown_{};
  std::string phase_ = "setting up";  // empty while the run goes on
  Progress progress_{};
  TimeLeft left_;
};

// The last share done that a ProgressLine wrote to this log.
std::optional<double> share_done_in(std::string_view log);

}  // namespace weir::formats
