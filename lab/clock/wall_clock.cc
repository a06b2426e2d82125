#include "weir/lab/clock/wall_clock.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>

#include "weir/lab/clock/slowdown.h"

namespace weir::lab {
namespace {

// By the wall clock. Events are run in turns, since to wake for each would cost more than it does.
constexpr std::chrono::microseconds kTurn{250};
// An idle engine still wakes this often, which bounds how long a frame can have waited unseen.
constexpr std::chrono::milliseconds kLongestSleep{2};
// What an idle engine makes up for after a delay, in real time.
constexpr Time kIdleCatchUp = 20_ms;

}  // namespace

WallClock::WallClock(Testbed& testbed, NativeEngine& events, Fabric& fabric, double slowdown)
    : testbed_(testbed),
      events_(events),

      slowdown_(slowdown),
      tolerance_(lateness_tolerance(testbed.context().scenario.topology)),
      guests_(testbed, fabric, slowdown) {}

Time WallClock::now() const {
  return Time(static_cast<int64_t>(
      std::chrono::duration<double, std::pico>(Clock::now() - origin_).count() / slowdown_));
}

WallClock::Clock::duration WallClock::wall_time_of(Time span) const {
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(span.over(1_s) * slowdown_));
}

void WallClock::sleep(bool is_busy) {
  const auto until = [&](Clock::duration after_last_turn, int fd) {
    const std::chrono::nanoseconds left =
        origin_ + wall_time_of(events_.now()) + after_last_turn - Clock::now();
    const timespec bound{0, left.count()};
    std::array sources{pollfd{fd, POLLIN, 0},
                       pollfd{programs_ != nullptr ? programs_->server().fd() : -1, POLLIN, 0}};
    if (left.count() > 0) ::ppoll(sources.data(), sources.size(), &bound, nullptr);
  };
  if (is_busy) return until(kTurn, -1);
  const Clock::duration to_next =
      wall_time_of(std::min(events_.next_time() - events_.now(), tolerance_));
  until(std::clamp<Clock::duration>(to_next, kTurn, kLongestSleep), guests_.fd());
}

void WallClock::fire(Time now) {
  guests_.admit(now);
  if (programs_ == nullptr) return;
  verbs::Server& server = programs_->server();
  server.show_time(now);
  server.show_fabric_busy(programs_->is_fabric_busy());
  server.serve(now);
  server.wake_programs(now);
  // The clock stands still for this, which a program on virtual time cannot notice.
  const Clock::time_point before = Clock::now();
  programs_->route_new_connections();
  origin_ += Clock::now() - before;
}

void WallClock::run(const std::function<void()>& tend) {
  origin_ = Clock::now();
  const Time idle_reach = std::max(tolerance_, kIdleCatchUp.scaled(1 / slowdown_));
  bool moved_frames = false;
  while (!events_.is_stopped()) {
    tend();
    sleep(moved_frames);
    const Time last_turn = events_.now();
    const uint64_t work_before = events_.arrivals() + guests_.frames();
    const Time longest_turn = testbed_.context().frames.any_in_use() ? tolerance_ : idle_reach;
    const Time target = std::clamp(now(), last_turn, last_turn + longest_turn);
    events_.coordinator().schedule(target, *this);
    events_.run_until(target);
    testbed_.trunk().flush();
    moved_frames = events_.arrivals() + guests_.frames() != work_before;

    // Nothing in this turn was due before the last one. An empty fabric delays nobody.
    const Time late = now() - last_turn;
    const bool is_felt =
        moved_frames || testbed_.context().frames.any_in_use() || guests_.has_waiting();
    if (is_felt) lateness_.worst = std::max(lateness_.worst, late);
    if (late <= (is_felt ? tolerance_ : idle_reach)) continue;
    if (is_felt && lateness_.overruns++ == 0) lateness_.first_overrun = target;
    // The time is given up, as a race to catch up would pass traffic at more than its rate.
    origin_ = Clock::now() - wall_time_of(events_.now());
  }
}

std::string WallClock::failure() const {
  if (lateness_.overruns > 0) {
    return fmt::format(
        "the lab fell behind the wall clock, first at {} and by up to {}, where {} is allowed; "
        "give a --slowdown above {:g}, or free the machine",
        approximately(lateness_.first_overrun), approximately(lateness_.worst),
        approximately(tolerance_), slowdown_);
  }
  if (const uint64_t dropped = testbed_.lost_on_cables(); dropped > 0) {
    return fmt::format(
        "the hosts sent {} frames faster than the engine could read them; give a --slowdown above "
        "{:g}, or use larger packets",
        dropped, slowdown_);
  }
  return "";
}

}  // namespace weir::lab
