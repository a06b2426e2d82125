// libc's clocks, sleeps and polls, on the lab's time.
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "weir/verbs/library/libc.h"
#include "weir/verbs/library/virtual_time.h"

namespace weir::verbs::library {
namespace {

bool is_virtual(clockid_t clock) { return follows_lab(clock) && is_on_virtual_time(); }

// The kernel times these waits, so they get as long in real time.
timespec real_deadline(clockid_t clock, const timespec& deadline) {
  if (!is_virtual(clock)) return deadline;
  const int64_t left = std::max<int64_t>(0, nanoseconds_of(deadline) - read_nanoseconds(clock));
  return timespec_of(real_nanoseconds(clock) + left);
}

// A condition variable or a timer does not tell its clock, but the two are decades apart.
clockid_t clock_of(const timespec& deadline) {
  return nanoseconds_of(deadline) > real_nanoseconds(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME
                                                                         : CLOCK_MONOTONIC;
}

int after_poll(int ready, int timeout) {
  if (ready == 0 && timeout == 0 && is_on_virtual_time()) note_empty_poll();
  if (ready > 0) note_progress();
  return ready;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!is_virtual(clock)) return WEIR_LIBC(clock_gettime)(clock, time);
  *time = timespec_of(read_nanoseconds(clock));
  return 0;
}

int gettimeofday(timeval* time, void* zone) noexcept {
  if (!is_on_virtual_time()) return WEIR_LIBC(gettimeofday)(time, zone);
  const timespec now = timespec_of(read_nanoseconds(CLOCK_REALTIME));
  *time = {now.tv_sec, now.tv_nsec / 1000};
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

time_t time(time_t* copy) noexcept {
  if (!is_on_virtual_time()) return WEIR_LIBC(time)(copy);
  const time_t now = timespec_of(read_nanoseconds(CLOCK_REALTIME)).tv_sec;
  if (copy != nullptr) *copy = now;
  return now;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (!is_virtual(clock)) return WEIR_LIBC(clock_nanosleep)(clock, flags, time, left);
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= kNanosecondsInSecond) return EINVAL;
  const bool is_deadline = (flags & TIMER_ABSTIME) != 0;
  const int64_t duration = nanoseconds_of(*time) - (is_deadline ? read_nanoseconds(clock) : 0);
  const int64_t rest = sleep_nanoseconds(std::max<int64_t>(0, duration));
  if (rest > 0 && !is_deadline && left != nullptr) *left = timespec_of(rest);
  return rest == 0 ? 0 : EINTR;
}

int nanosleep(const timespec* duration, timespec* left) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, duration, left);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int usleep(useconds_t microseconds) {
  const timespec duration = timespec_of(int64_t{microseconds} * 1000);
  return nanosleep(&duration, nullptr);
}

unsigned sleep(unsigned seconds) {
  timespec left{seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : static_cast<unsigned>(left.tv_sec);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  const timespec real = real_deadline(clock, *deadline);
  return WEIR_LIBC(pthread_cond_clockwait)(condition, mutex, clock, &real);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* deadline) {
  if (!is_on_virtual_time()) return WEIR_LIBC(pthread_cond_timedwait)(condition, mutex, deadline);
  return pthread_cond_clockwait(condition, mutex, clock_of(*deadline), deadline);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* deadline) noexcept {
  const timespec real = real_deadline(CLOCK_REALTIME, *deadline);
  return WEIR_LIBC(pthread_mutex_timedlock)(mutex, &real);
}

int timerfd_settime(int timer, int flags, const itimerspec* wanted, itimerspec* old) noexcept {
  itimerspec real = *wanted;
  if ((flags & TFD_TIMER_ABSTIME) != 0 && nanoseconds_of(real.it_value) != 0)
    real.it_value = real_deadline(clock_of(real.it_value), real.it_value);
  return WEIR_LIBC(timerfd_settime)(timer, flags, &real, old);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  const timespec real = real_deadline(clock, *deadline);
  return WEIR_LIBC(sem_clockwait)(semaphore, clock, &real);
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

// glibc declares the array write-only, so the compiler takes it for uninitialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
int poll(pollfd* descriptors, nfds_t count, int timeout) {
  return after_poll(WEIR_LIBC(poll)(descriptors, count, timeout), timeout);
}
#pragma GCC diagnostic pop

int epoll_wait(int set, epoll_event* events, int most, int timeout) {
  return after_poll(WEIR_LIBC(epoll_wait)(set, events, most, timeout), timeout);
}

int sched_yield() noexcept { return after_poll(WEIR_LIBC(sched_yield)(), 0); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace weir::verbs::library
