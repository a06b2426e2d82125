#include "weir/lab/clock/program_lockstep.h"

#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>

namespace weir::lab {
namespace {

using namespace std::chrono_literals;

// A program that is about to ask again does so within the first, and to look at threads takes
// longer.
constexpr std::chrono::nanoseconds kShortestLull = 20us;
constexpr std::chrono::nanoseconds kLongestLull = 2ms;
constexpr std::chrono::nanoseconds kLullOfSpinner = 80us;
// The kernel's own timers wake threads too, and nothing tells of that.
constexpr std::chrono::milliseconds kBetweenRounds{20};
constexpr Time kLongestStep = 1_ms;
constexpr Time kShortestHold = 20_us;
// A loop that counts may be work, unless it goes on for this long.
constexpr std::chrono::milliseconds kLongestCountingWork{200};
constexpr Time kShortestSkip = 100_ms;
constexpr Time kQuietBeforeSkip = 100_us;  // for their TCP to arrive

bool is_readable_within(std::span<pollfd> descriptors, std::chrono::nanoseconds wait) {
  const timespec bound{0, wait.count()};
  return ::ppoll(descriptors.data(), descriptors.size(), &bound, nullptr) > 0;
}

}  // namespace

ProgramLockstep::ProgramLockstep(Testbed& testbed, NativeEngine& events, Fabric& fabric,
                                 Programs& programs)
    : events_(events),
      programs_(programs),
      server_(programs.server()),
      guests_(testbed, fabric, std::nullopt),
      timer_(events.coordinator(), *this) {
  programs.on_stir([this](NodeId host, pid_t process) { stir(host, process); });
  ::prctl(PR_SET_TIMERSLACK, 1000);  // or each short wait would take 50 us more
}

ProgramLockstep::~ProgramLockstep() {
  programs_.on_stir([](NodeId /*host*/, pid_t /*process*/) {});
}

void ProgramLockstep::stir(NodeId host, pid_t process) {
  stirred_.insert(host);
  ever_stirred_.insert(host);
  last_stir_ = events_.now();
  if (process == 0) return;
  spinning_since_.erase(process);
  release_holds([&](const Hold& hold) { return hold.process == process; });
}

void ProgramLockstep::release_holds(const std::function<bool(const Hold&)>& is_due) {
  std::erase_if(holds_, [&](const Hold& hold) {
    if (!is_due(hold)) return false;
    stirred_.insert(hold.host);
    return true;
  });
}

void ProgramLockstep::hold_spinners(Clock::duration busy_for) {
  const Time now = events_.now();
  for (const NodeId host : stirred_) {
    for (const pid_t process : server_.connected_processes(host)) {
      for (const pid_t thread : running_threads(process)) {
        std::unique_ptr<HeldThread> held = HeldThread::stop(thread);
        const std::optional<HeldThread::Loop> loop = held ? held->find_loop() : std::nullopt;
        if (!loop) continue;
        Time hold = kShortestHold;
        if (loop->counts) {
          if (busy_for > kLongestCountingWork) counting_loops_[process] = loop->address;
          if (counting_loops_[process] != loop->address) continue;
        } else {
          hold = std::max(hold, now - spinning_since_.try_emplace(process, now).first->second);
        }
        holds_.push_back({host, process, now + hold, std::move(held)});
      }
    }
  }
}

bool ProgramLockstep::serve_programs() {
  server_.show_fabric_busy(programs_.is_fabric_busy());
  const bool has_served = server_.serve(events_.now());
  server_.wake_programs(events_.now());
  return has_served;
}

void ProgramLockstep::forget_sleeping_hosts() {
  // Twice, since a thread may wake one that has been looked at, and then sleep.
  std::erase_if(stirred_, [&](NodeId host) {
    return programs_.is_asleep(host) && programs_.is_asleep(host);
  });
}

void ProgramLockstep::settle(const std::function<void()>& tend) {
  Clock::time_point last_request = Clock::now();
  std::array requests{pollfd{server_.fd(), POLLIN, 0}};
  for (std::chrono::nanoseconds lull = kShortestLull; !stirred_.empty() && !events_.is_stopped();
       tend()) {
    if (is_readable_within(requests, lull)) {
      serve_programs();
      lull = kShortestLull;
      last_request = Clock::now();
      continue;
    }
    forget_sleeping_hosts();
    if (stirred_.empty()) {
      // What they did just before they slept may stir them again.
      serve_programs();
      programs_.commands().reap(events_.now());
    } else if (lull >= kLullOfSpinner) {
      hold_spinners(Clock::now() - last_request);
    }
    lull = std::min(lull * 2, kLongestLull);
  }
  if (events_.is_stopped()) return;
  guests_.admit(events_.now());
  programs_.route_new_connections();
}

// ib_write_bw sleeps for a second before it begins. Through that the fabric would idle, its other
// workloads would end, and its shares of time would come to nothing. No queue pair has a past yet,
// and all programs' clocks move together, so they cannot tell.
Time ProgramLockstep::skip_start_up_sleep() {
  const Time now = events_.now();
  const Time wake = server_.next_wake();
  if (wake == kNever || wake - now < kShortestSkip || programs_.recorder().has_running_traffic())
    return kNever;
  if (now < last_stir_ + kQuietBeforeSkip) return last_stir_ + kQuietBeforeSkip;
  server_.skip_to_next_wake(now);
  return now;
}

bool ProgramLockstep::await_real_time(Time step) {
  const Clock::time_point now = Clock::now();
  const Time elapsed =
      1_ns * std::chrono::nanoseconds(now - std::exchange(credited_at_, now)).count();
  credit_ = std::min(credit_ + elapsed, kLongestStep * 2);
  if (step > credit_) {
    std::array sources{pollfd{server_.fd(), POLLIN, 0}, pollfd{guests_.fd(), POLLIN, 0}};
    if (is_readable_within(sources, std::chrono::nanoseconds(to_ns(step - credit_)))) return false;
  }
  credit_ -= step;
  return true;
}

void ProgramLockstep::run(const std::function<void()>& tend) {
  Clock::time_point next_round = Clock::now();
  while (!events_.is_stopped()) {
    if (Clock::now() >= next_round) {
      next_round = Clock::now() + kBetweenRounds;
      stirred_.insert(ever_stirred_.begin(), ever_stirred_.end());
      serve_programs();
      tend();
    }
    if (!stirred_.empty()) settle(tend);
    if (events_.is_stopped()) break;

    Time wake =
        std::min({skip_start_up_sleep(), server_.next_wake(), events_.now() + kLongestStep});
    for (const Hold& hold : holds_) wake = std::min(wake, hold.until);
    timer_.expire_by(wake);
    const Time next = events_.next_time();
    if (!await_real_time(next - events_.now())) {
      guests_.admit(events_.now());
      next_round = {};
      continue;
    }
    server_.show_time(next);
    events_.run_until(next);
    server_.wake_programs(next);
    if (!holds_.empty()) release_holds([&](const Hold& hold) { return hold.until <= next; });
  }
  holds_.clear();
}

}  // namespace weir::lab
