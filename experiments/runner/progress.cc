#include "weir/experiments/runner/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

std::string span_in_words(double seconds) {
  return seconds < 100    ? fmt::format("{:.0f} s", std::ceil(seconds))
         : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

SweepProgress::SweepProgress(size_t total, size_t done_before)
    : total_(total), done_before_(done_before), on_terminal_(::isatty(STDERR_FILENO) != 0) {
  fmt::print(stderr, "{}{}\n", counted(total, "run"),
             done_before == 0 ? "" : fmt::format(", with {} made already", done_before));
}

SweepProgress::~SweepProgress() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void SweepProgress::count(bool has_failed) {
  ++made_;
  failed_ += has_failed ? 1 : 0;
  show();
}

void SweepProgress::set_state(std::string state) {
  state_ = std::move(state);
  show();
}

void SweepProgress::show() {
  const Clock::time_point now = Clock::now();
  // A log gets a line more rarely as time goes on.
  const Clock::duration gap =
      on_terminal_ ? std::chrono::milliseconds(100)
                   : std::max<Clock::duration>(std::chrono::seconds(2), (now - started_) / 10);
  if (now - last_shown_ < gap) return;
  last_shown_ = now;
  const size_t done = done_before_ + made_;
  std::string line = fmt::format("{} of {} done", done, total_);
  if (failed_ != 0) line += fmt::format(", {} failed", failed_);
  if (made_ != 0) {
    const double each =
        std::chrono::duration<double>(now - started_).count() / static_cast<double>(made_);
    line +=
        fmt::format(", about {} left", span_in_words(each * static_cast<double>(total_ - done)));
  }
  if (!state_.empty()) line += "; " + state_;
  on_terminal_ ? fmt::print(stderr, "\r\x1b[K{}", line) : fmt::print(stderr, "{}\n", line);
}

}  // namespace weir::experiments
