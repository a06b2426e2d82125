#include "weir/verbs/device/context.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <string>

#include "weir/core/big_endian.h"

namespace weir::verbs {

EventPipe::EventPipe() {
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_CLOEXEC) == 0, ENFILE);
  reading_ = os::Fd(ends[0]);
  writing_ = os::Fd(ends[1]);
  require(::fcntl(writing_.get(), F_SETFL, O_NONBLOCK) == 0, ENFILE);
}

void EventPipe::announce(Event event) const {
  [[maybe_unused]] const ssize_t written = ::write(writing_.get(), &event, sizeof(event));
}

void EventPipe::withdraw(Handle object) const {
  int unread = 0;
  if (::ioctl(reading_.get(), FIONREAD, &unread) != 0 || unread == 0) return;
  // Opened anew, since the program may be reading too, and its end waits.
  const os::Fd own(::open(("/proc/self/fd/" + std::to_string(reading_.get())).c_str(),
                          O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::vector<Event> events(static_cast<size_t>(unread) / sizeof(Event));
  const ssize_t length = ::read(own.get(), events.data(), events.size() * sizeof(Event));
  events.resize(static_cast<size_t>(std::max<ssize_t>(0, length)) / sizeof(Event));
  for (const Event event : events) {
    if (event.object != object) announce(event);
  }
}

uint32_t address_of(const Destination& destination) {
  constexpr std::array<uint8_t, 12> kIpv4Mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  require(destination.is_global != 0 && destination.port == 1 && destination.gid_index < kGidCount);
  require(std::equal(kIpv4Mapped.begin(), kIpv4Mapped.end(), destination.gid.begin()), ENETUNREACH);
  return static_cast<uint32_t>(load_big_endian(destination.gid, kIpv4Mapped.size(), 4));
}

}  // namespace weir::verbs
