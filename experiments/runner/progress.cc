#include "weir/experiments/runner/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "weir/experiments/wording.h"

namespace weir::experiments {

SweepProgress::SweepProgress(size_t total, size_t done_before)
    : total_(total), done_before_(done_before), on_terminal_(::isatty(STDERR_FILENO) != 0) {
  fmt::print(stderr, "{}{}\n", counted(total, "run"),
             done_before == 0 ? "" : fmt::format(", with {} made already", done_before));
  left_.note({}, 0);
}

SweepProgress::~SweepProgress() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void SweepProgress::count(bool has_failed) {
  ++made_;
  failed_ += has_failed ? 1 : 0;
  under_way_ = std::max(0.0, under_way_ - 1);
  show();
}

void SweepProgress::set_under_way(double runs) {
  under_way_ = runs;
  show();
}

void SweepProgress::set_state(std::string state) {
  state_ = std::move(state);
  show();
}

void SweepProgress::show() {
  const formats::Seconds now = Clock::now() - started_;
  const double share_done = (static_cast<double>(made_) + under_way_) /
                            static_cast<double>(std::max<size_t>(1, total_ - done_before_));
  left_.note(now, share_done);
  if (!formats::is_progress_due(now, last_shown_, on_terminal_)) return;
  last_shown_ = now;
  std::string line = fmt::format("{} of {} done", done_before_ + made_, total_);
  if (failed_ != 0) line += fmt::format(", {} failed", failed_);
  if (under_way_ > 0) line += fmt::format(", {:.0f}% of the work", std::floor(100 * share_done));
  line += left_.in_words();
  if (!state_.empty()) line += "; " + state_;
  on_terminal_ ? fmt::print(stderr, "\r\x1b[K{}", line) : fmt::print(stderr, "{}\n", line);
}

}  // namespace weir::experiments
