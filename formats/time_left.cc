#include "weir/formats/time_left.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace weir::formats {

void TimeLeft::note(Seconds now, double share_done) {
  constexpr Seconds kShortestMemory{20};
  share_done = std::clamp(share_done, share_done_, 1.0);
  if (start_) {
    const double kept = std::exp((last_ - now) / std::max(kShortestMemory, (now - *start_) / 2));
    recent_time_ = recent_time_ * kept + (now - last_);
    recent_share_ = recent_share_ * kept + (share_done - share_done_);
  } else {
    start_ = now;
  }
  last_ = now;
  share_done_ = share_done;
}

std::optional<Seconds> TimeLeft::estimate() const {
  if (recent_time_ < Seconds(1) || recent_share_ < 1e-9 || share_done_ == 1) return std::nullopt;
  return recent_time_ * (1 - share_done_) / recent_share_;
}

std::string TimeLeft::in_words() const {
  const std::optional<Seconds> left = estimate();
  if (!left) return "";
  const double seconds = left->count();
  return fmt::format(", about {} left", seconds < 100 ? fmt::format("{:.0f} s", std::ceil(seconds))
                                        : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                                        : seconds < 200'000
                                            ? fmt::format("{:.1f} h", seconds / 3600)
                                            : fmt::format("{:.0f} days", seconds / 86400));
}

bool is_progress_due(Seconds now, Seconds last_shown, bool on_terminal) {
  return now - last_shown >=
         (on_terminal ? Seconds(0.1) : std::clamp(now / 10, Seconds(2), Seconds(300)));
}

}  // namespace weir::formats
