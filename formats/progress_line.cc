#include "weir/formats/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <utility>

namespace weir::formats {
namespace {

constexpr std::string_view kAfterShare = "% at ";

}  // namespace

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)), on_terminal_(::isatty(STDERR_FILENO) != 0) {
  if (on_terminal_) print(false);
}

void ProgressLine::note(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  phase_.clear();
  // Another run has begun.
  if (progress.now < progress_.now || progress.is_uncongested_twin != progress_.is_uncongested_twin)
    left_ = {};
  progress_ = progress;
  left_.note(elapsed(), progress.share_done);
}

void ProgressLine::begin(std::string phase) {
  const std::lock_guard lock(mutex_);
  phase_ = std::move(phase);
}

void ProgressLine::refresh() {
  const std::lock_guard lock(mutex_);
  if (is_progress_due(elapsed(), last_shown_, on_terminal_)) print(false);
}

void ProgressLine::finish(const RunResult& result, const std::string& how) {
  const std::lock_guard lock(mutex_);
  phase_ = fmt::format("{} at {}{}",
                       !result.valid()     ? "failed"
                       : result.is_partial ? "interrupted"
                                           : "done",
                       approximately(result.duration), how);
  print(true);
}

void ProgressLine::print(bool is_last) {
  last_shown_ = elapsed();
  // Rounded down, so that a run which goes on is not at 100%.
  const double percent = std::floor(1000 * std::clamp(progress_.share_done, 0.0, 0.999)) / 10;
  const std::string share =
      progress_.knows_share ? fmt::format("{:4.1f}{}", percent, kAfterShare) : "at ";
  const std::string status =
      phase_.empty()
          ? fmt::format("{}{}{}{}", share, approximately(progress_.now),
                        progress_.is_uncongested_twin ? " of a second run with no congestion" : "",
                        left_.in_words())
          : phase_;
  const std::string line =
      fmt::format("{}{:<10} {} ({:.1f} s){}", on_terminal_ ? "\r\x1b[K" : "", label_, status,
                  last_shown_.count(), is_last || !on_terminal_ ? "\n" : "");
  std::fputs(line.c_str(), stderr);
}

std::optional<double> share_done_in(std::string_view log) {
  const size_t end = log.rfind(kAfterShare);
  if (end == std::string_view::npos) return std::nullopt;
  const size_t begin = log.rfind(' ', end) + 1;
  double percent = 0;
  if (std::from_chars(log.data() + begin, log.data() + end, percent).ec != std::errc())
    return std::nullopt;
  return percent / 100;
}

}  // namespace weir::formats
