#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "weir/core/immovable.h"

namespace weir {

// Threads that help with rounds of work a few microseconds long. Nobody waits for a helper to
// arrive, so a team that is larger than the free cores loses little.
class ThreadTeam : Immovable {
 public:
  using Work = std::function<void(unsigned member)>;

  // The work must not throw. Member 0 must be able to do all of it alone.
  explicit ThreadTeam(Work work) : work_(std::move(work)) {}
  ~ThreadTeam();

  // The caller is member 0. The others join while it works, and have finished when this returns.
  void run(unsigned members);
  unsigned size() const { return static_cast<unsigned>(helpers_.size()) + 1; }

 private:
  // The gate holds the number of helpers at work, whether more may join, and the round's number.
  static constexpr uint32_t kOpen = 1U << 11U;
  static constexpr uint32_t kRound = 2 * kOpen;

  void grow(unsigned members);
  void help(unsigned member);

  Work work_;
  std::vector<std::thread> helpers_;
  bool can_grow_ = true;
  alignas(64) std::atomic<uint32_t> gate_ = 0;
  std::atomic<unsigned> members_ = 1;  // 0 sends the helpers home
};

}  // namespace weir
