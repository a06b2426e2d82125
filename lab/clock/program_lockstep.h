#pragma once

#include <chrono>

#include "weir/core/engine/native_engine.h"
#include "weir/lab/clock/guest_feed.h"
#include "weir/lab/programs/held_thread.h"
#include "weir/lab/programs/programs.h"

namespace weir::lab {

// The lockstep clock of a lab with real programs. Virtual time stands still while any of their
// threads runs, so computation takes none, and results do not depend on the machine's speed.
// It never outruns real time, since the kernel times their timeouts.
class ProgramLockstep : Immovable {
 public:
  ProgramLockstep(Testbed& testbed, NativeEngine& events, Fabric& fabric, Programs& programs);
  ~ProgramLockstep();

  // Until the engine is stopped. `tend` is called between events.
  void run(const std::function<void()>& tend);
  const GuestFeed& guests() const { return guests_; }
  void on_timer(Time /*now*/) {}

 private:
  using Clock = std::chrono::steady_clock;

  // A thread that spins on memory. It goes on when that is written to, or else to look around.
  struct Hold {
    NodeId host;
    pid_t process;
    Time until;
    std::unique_ptr<HeldThread> thread;
  };

  void stir(NodeId host, pid_t process);
  // Until every program is asleep.
  void settle(const std::function<void()>& tend);
  bool serve_programs();
  void forget_sleeping_hosts();
  void hold_spinners(Clock::duration busy_for);
  void release_holds(const std::function<bool(const Hold&)>& is_due);
  // Returns when to look again.
  Time skip_start_up_sleep();
  // False if a program woke meanwhile.
  bool await_real_time(Time step);

  NativeEngine& events_;
  Programs& programs_;
  verbs::Server& server_;
  GuestFeed guests_;
  Timer<ProgramLockstep> timer_;
  std::set<NodeId> stirred_;
  std::set<NodeId> ever_stirred_;
  std::vector<Hold> holds_;
  std::map<pid_t, Time> spinning_since_;      // by process
  std::map<pid_t, uint64_t> counting_loops_;  // where a process was seen to spin with a count
  Time last_stir_;
  Time credit_;  // virtual time that may pass without a wait
  Clock::time_point credited_at_ = Clock::now();
};

}  // namespace weir::lab
