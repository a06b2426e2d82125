#include "weir/formats/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

namespace weir::formats {

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)), on_terminal_(::isatty(STDERR_FILENO) != 0) {
  if (on_terminal_) print("starting", false);
}

void ProgressLine::operator()(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (now - last_shown_ < std::chrono::milliseconds(on_terminal_ ? 100 : 2000)) return;
  last_shown_ = now;
  print(fmt::format("{:3.0f}% at {}", 100 * progress.share_done, approximately(progress.now)),
        false);
}

void ProgressLine::finish(const RunResult& result, const std::string& how) const {
  print(fmt::format("{} at {}{}", result.valid() ? "done" : "failed",
                    approximately(result.duration), how),
        true);
}

void ProgressLine::print(const std::string& status, bool last) const {
  const std::chrono::duration<double> elapsed = Clock::now() - started_;
  const std::string line =
      fmt::format("{}{:<10} {} ({:.1f} s){}", on_terminal_ ? "\r\x1b[K" : "", label_, status,
                  elapsed.count(), last || !on_terminal_ ? "\n" : "");
  std::fputs(line.c_str(), stderr);
}

}  // namespace weir::formats
