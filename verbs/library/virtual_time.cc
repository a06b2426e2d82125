#include "weir/verbs/library/virtual_time.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

#include "weir/verbs/library/cycle_counter.h"
#include "weir/verbs/library/link.h"

namespace weir::verbs::library {
namespace {

constexpr int64_t kMicrosecond = 1'000'000;  // times are in picoseconds here
constexpr int64_t kMillisecond = 1000 * kMicrosecond;

// So many in a row, with nothing else between them, are a spin.
constexpr uint32_t kPollsOfSpin = 32;
constexpr uint32_t kReadsOfSpin = 64;
// A poller may also be watching something else, such as a timer. So it is let look again after this
// part of the time for which it has waited.
constexpr int64_t kLooksPerWait = 16;
constexpr int64_t kShortestWait = kMicrosecond;
// A spin on the clock waits for the fabric, in case it is also watching memory. After this long it
// runs ahead alone, by a step for each read.
constexpr int64_t kSpinBesideIdleFabric = 100 * kMicrosecond;
constexpr int64_t kSpinBesideBusyFabric = 2 * kMillisecond;
constexpr int64_t kStepOfRead = 100'000;
// A longer spin is taken to be a calibration, as perftest's is, and the fabric is not held to it.
constexpr int64_t kLongestEmulatedWork = 50 * kMillisecond;

enum class Attachment : uint8_t { untried, under_way, done };
std::atomic<Attachment> attachment = Attachment::untried;
std::atomic<const ClockPage*> lab_clock = nullptr;
int64_t realtime_origin_ns = 0;
int64_t monotonic_origin_ns = 0;
uint64_t cycles_origin = 0;
// The process's time is the lab's, or `ahead` if that is later; and then `skipped` more.
std::atomic<int64_t> ahead = 0;
std::atomic<int64_t> skipped = 0;

struct Spin {
  uint32_t polls = 0;
  uint32_t reads = 0;
  uint32_t wakes_seen = 0;
  int64_t polling_since = -1;
  int64_t reading_since = -1;
};
thread_local Spin spin;

int64_t lab_now() { return lab_clock.load()->now_ps; }
int64_t fabric_time() { return std::max(lab_now(), ahead.load()); }
int64_t longest_wait() { return lab_clock.load()->longest_wait_ps; }

uint64_t cycles_in(int64_t time) {
  return static_cast<uint64_t>(static_cast<__int128>(time) * lab_clock.load()->cycles_per_us /
                               kMicrosecond);
}

// Each of these has a socket of its own, so that threads, signals and programs that close all their
// descriptors need no care.
template <class Kind>
int ask_once(const Kind& request, const Extras& extras) {
  const int kept = errno;
  const int socket = connect_to_device();
  Nothing nothing;
  const int error = socket < 0 ? EIO : ask_device(socket, request, nothing, extras);
  if (socket >= 0) ::close(socket);
  errno = kept;
  return error;
}

void attach_to_clock(bool from_start) {
  int descriptor = -1;
  if (ask_once(GetClock(), {.received = &descriptor}) != 0) return;
  const auto* page = static_cast<const ClockPage*>(map_page(descriptor));
  if (page == nullptr) return;
  // A process that has read the machine's clocks must not see them jump.
  const int64_t elapsed_ns = page->now_ps / kPicosecondsInNs;
  realtime_origin_ns =
      from_start ? page->realtime_origin_ns : real_nanoseconds(CLOCK_REALTIME) - elapsed_ns;
  monotonic_origin_ns =
      from_start ? page->monotonic_origin_ns : real_nanoseconds(CLOCK_MONOTONIC) - elapsed_ns;
  lab_clock = page;
}

// Not so if dlopen() brought this library in, after libc.
bool stands_before_libc() {
  return ::dlsym(RTLD_DEFAULT, "clock_gettime") == reinterpret_cast<void*>(&::clock_gettime);
}

// Or until there is news, if `seen` is still the count of wakes.
void wait_until(int64_t time, uint32_t seen) {
  const ProgramPage* page = program_page();
  if (page == nullptr) {
    ask_once(SleepUntil{time}, {.heeds_signals = true});
    return;
  }
  if (page->wakes != seen || Line::is_held_here()) return;
  const int kept = errno;
  {
    const Line line;
    tell_device(Line::socket(), WakeAt{time});
  }
  const timespec bound{1, 0};
  ::syscall(SYS_futex, &page->wakes, FUTEX_WAIT, seen, &bound, nullptr, 0);
  errno = kept;
}

uint32_t wakes_so_far() { return program_page() == nullptr ? 0 : program_page()->wakes.load(); }

int64_t read_picoseconds() {
  if (++spin.reads >= kReadsOfSpin) {
    const int64_t now = lab_now();
    if (spin.reading_since < 0) spin.reading_since = now;
    const int64_t patience =
        lab_clock.load()->is_fabric_busy != 0 ? kSpinBesideBusyFabric : kSpinBesideIdleFabric;
    if (program_page() != nullptr && ahead <= now &&
        now - spin.reading_since < std::min(patience, longest_wait())) {
      spin.reads = 0;
      wait_until(now + kShortestWait, wakes_so_far());
    } else {
      spin.reads = kReadsOfSpin;
      ahead = fabric_time() + kStepOfRead;
    }
  }
  return fabric_time() + skipped;
}

}  // namespace

int64_t real_nanoseconds(clockid_t clock) {
  timespec time{};
  ::syscall(SYS_clock_gettime, clock, &time);
  return nanoseconds_of(time);
}

bool is_on_virtual_time() {
  if (Attachment untried = Attachment::untried;
      attachment == untried && attachment.compare_exchange_strong(untried, Attachment::under_way)) {
    if (own_workload() != kNoWorkload) attach_to_clock(true);
    attachment = Attachment::done;
  }
  return lab_clock != nullptr;
}

void enter_virtual_time() {
  const Line one_thread_at_a_time;
  if (!is_on_virtual_time()) attach_to_clock(false);
  if (lab_clock == nullptr || !stands_before_libc()) return;
  if (cycles_origin == 0) cycles_origin = real_cycles() - cycles_in(fabric_time() + skipped);
  trap_cycle_counter();
}

bool follows_lab(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
         clock == CLOCK_BOOTTIME || clock == CLOCK_REALTIME_COARSE ||
         clock == CLOCK_MONOTONIC_COARSE;
}

int64_t read_nanoseconds(clockid_t clock) {
  const bool is_of_day = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
  return (is_of_day ? realtime_origin_ns : monotonic_origin_ns) +
         read_picoseconds() / kPicosecondsInNs;
}

uint64_t read_cycles() { return cycles_origin + cycles_in(read_picoseconds()); }

void catch_up() {
  if (lab_clock == nullptr) return;
  spin.reads = 0;
  spin.reading_since = -1;
  const int64_t lead = ahead - lab_now();
  if (lead > std::min(kLongestEmulatedWork, longest_wait())) {
    skipped += lead;
    ahead = 0;
  } else if (lead > 0) {
    ask_once(SleepUntil{ahead}, {});
  }
}

int64_t sleep_nanoseconds(int64_t duration) {
  constexpr int64_t kMonth = int64_t{30} * 86400 * kNanosecondsInSecond;
  catch_up();
  note_progress();
  const int64_t length = std::min(duration, kMonth) * kPicosecondsInNs;
  const int64_t end = lab_now() + length;
  if (length <= longest_wait()) {
    const int error = ask_once(SleepUntil{end}, {.heeds_signals = true});
    if (error == 0) return 0;
    if (error == EINTR) return std::max<int64_t>(1, (end - lab_now()) / kPicosecondsInNs);
  }
  // In a lab that is slowed, it would take hours. So it takes real time, and the clocks skip it.
  const timespec whole = timespec_of(duration);
  timespec left{};
  ::syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &whole, &left);
  const int64_t left_ns = nanoseconds_of(left);
  skipped += std::max<int64_t>(0, end - std::min(left_ns, kMonth) * kPicosecondsInNs - lab_now());
  return left_ns;
}

void note_progress() { spin = {}; }

void note_empty_poll() {
  if (lab_clock == nullptr) return;
  catch_up();
  if (spin.polls == 0) spin.wakes_seen = wakes_so_far();
  if (++spin.polls < kPollsOfSpin) return;
  spin.polls = 0;
  const int64_t now = lab_now();
  if (spin.polling_since < 0) spin.polling_since = now;
  const int64_t wait = std::max(kShortestWait, (now - spin.polling_since) / kLooksPerWait);
  wait_until(now + std::min(wait, longest_wait()), spin.wakes_seen);
}

}  // namespace weir::verbs::library
