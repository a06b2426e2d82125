#include "weir/core/engine/thread_team.h"

#include <system_error>
#include "weir/core/assert.h"

namespace weir {
namespace {

// Spins, and then also lets other threads run. False once a wait is long enough to sleep for.
bool spin(unsigned& spins) {
  constexpr unsigned kBeforeYielding = 256;
  constexpr unsigned kBeforeSleeping = kBeforeYielding + 512;
  if (++spins > kBeforeYielding) std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
  return spins < kBeforeSleeping;
}

}  // namespace

ThreadTeam::~ThreadTeam() {
  members_ = 0;
  gate_ += kRound;
  gate_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadTeam::grow(unsigned members) try {
  while (size() < members && can_grow_) helpers_.emplace_back(&ThreadTeam::help, this, size());
} catch (const std::system_error&) {
  can_grow_ = false;  // the machine's limit on threads; those that there are do the work
}

void ThreadTeam::run(unsigned members) {
  WEIR_ASSERT(members > 0 && members < kOpen);
  grow(members);
  members_ = members;
  gate_ += kRound + kOpen;
  gate_.notify_all();
  work_(0);
  gate_ -= kOpen;
  // Each is in the last piece of its work.
  for (unsigned spins = 0; gate_ % kOpen != 0;) spin(spins);
}

void ThreadTeam::help(unsigned member) {
  uint32_t last_round = UINT32_MAX;
  for (unsigned spins = 0;;) {
    uint32_t gate = gate_;
    const unsigned members = members_;
    if (members == 0) return;
    if ((gate & kOpen) == 0 || gate / kRound == last_round || member >= members) {
      if (!spin(spins)) gate_.wait(gate);
    } else if (gate_.compare_exchange_weak(gate, gate + 1)) {
      work_(member);
      --gate_;
      last_round = gate / kRound;
      spins = 0;
    }
  }
}

}  // namespace weir
