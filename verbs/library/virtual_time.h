// The lab's time, as one process sees it and waits for it.
//
// A program's computation takes none. It passes while the program sleeps, or spins on a poll or on
// the clock; so this tells such spinning from work, and turns it into waits.
#pragma once

#include <cstdint>
#include <ctime>

namespace weir::verbs::library {

inline constexpr int64_t kPicosecondsInNs = 1000;
inline constexpr int64_t kNanosecondsInSecond = 1'000'000'000;

// A workload's programs are on it from their start, and any other once it has opened a device.
bool is_on_virtual_time();
void enter_virtual_time();

// The rest is for a process that is on it.
bool follows_lab(clockid_t clock);
int64_t read_nanoseconds(clockid_t clock);
uint64_t read_cycles();
// Returns what is left, if a signal cut it short.
int64_t sleep_nanoseconds(int64_t duration);

// Before it acts on the fabric, which must first reach the time that the process has seen.
void catch_up();
void note_progress();
void note_empty_poll();

// The machine's, by a system call, since the vDSO reads the cycle counter.
int64_t real_nanoseconds(clockid_t clock);

inline int64_t nanoseconds_of(const timespec& time) {
  constexpr int64_t kCentury = int64_t{100} * 365 * 86400;
  return (time.tv_sec < kCentury ? time.tv_sec : kCentury) * kNanosecondsInSecond + time.tv_nsec;
}

inline timespec timespec_of(int64_t nanoseconds) {
  return {nanoseconds / kNanosecondsInSecond, nanoseconds % kNanosecondsInSecond};
}

}  // namespace weir::verbs::library
