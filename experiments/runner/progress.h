#pragma once

#include <chrono>
#include <string>

#include "weir/formats/time_left.h"

namespace weir::experiments {

// Says on standard error how far a sweep is: in place on a terminal, and otherwise now and then.
class SweepProgress {
 public:
  SweepProgress(size_t total, size_t done_before);
  SweepProgress(const SweepProgress&) = delete;
  SweepProgress& operator=(const SweepProgress&) = delete;
  ~SweepProgress();

  void count(bool has_failed);
  // How many runs' worth of work those that have not ended have done.
  void set_under_way(double runs);
  void set_state(std::string state);

 private:
  using Clock = std::chrono::steady_clock;

  void show();

  size_t total_;
  size_t done_before_;
  size_t made_ = 0;
  size_t failed_ = 0;
  double under_way_ = 0;
  std::string state_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  formats::Seconds last_shown_{};
  formats::TimeLeft left_;
};

}  // namespace weir::experiments
