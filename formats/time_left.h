#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace weir::formats {

using Seconds = std::chrono::duration<double>;

// How long some work will yet take, at the pace that it has had lately. The longer it has gone on,
// the further back that reaches, so the phases of an iteration do not make the estimate swing.
class TimeLeft {
 public:
  // The first call marks the start, so time that went into setting up does not count.
  void note(Seconds now, double share_done);
  // Nothing until there is a pace to go by.
  std::optional<Seconds> estimate() const;
  // ", about 3 min left", or nothing.
  std::string in_words() const;

 private:
  std::optional<Seconds> start_;
  Seconds last_{};
  double share_done_ = 0;
  // Sums in which the past fades.
  Seconds recent_time_{};
  double recent_share_ = 0;
};

// Whether it is time to show progress again. A log gets a line more rarely as time goes on.
bool is_progress_due(Seconds now, Seconds last_shown, bool on_terminal);

}  // namespace weir::formats
