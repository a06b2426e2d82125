#include "weir/lab/clock/guest_feed.h"

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>

#include "weir/agent/net/htb.h"
#include "weir/core/error.h"

namespace weir::lab {
namespace {

// A NIC that is paused fills, and then its shaper is throttled. It is not stopped, since HTB would
// sleep out the long gap after the rate came back; the frames that remain last through a shorter
// one.
constexpr int kThrottle = 64;
constexpr int kFramesToThrottle = 128;
constexpr int kFramesToRelease = 96;

}  // namespace

GuestFeed::GuestFeed(Testbed& testbed, Fabric& fabric, std::optional<double> slowdown)
    : testbed_(testbed),
      scenario_(testbed.context().scenario),
      fabric_(fabric),
      slowdown_(slowdown),
      cables_(os::check(::epoll_create1(EPOLL_CLOEXEC), "create an epoll set")) {
  for (Host& host : testbed.hosts()) {
    for (HostNic& nic : host.nics()) {
      epoll_event interest{.events = EPOLLIN, .data = {.ptr = &nic}};
      os::check(::epoll_ctl(fd(), EPOLL_CTL_ADD, nic.cable().fd(), &interest),
                "watch " + nic.cable().name());
    }
  }
  if (!follow_policy().empty()) throw RunError("the kernel would not set the rate of an HTB class");
}

bool GuestFeed::shape(PortId nic, Priority priority, bool with_leaves) try {
  if (!slowdown_) return true;
  const PortInfo& port = scenario_.topology.port(nic);
  Rate rate = port.link.rate;
  std::optional<Rate> flow_rate;
  for (const TrafficClass& traffic_class : scenario_.policy.classes) {
    if (traffic_class.priority != priority) continue;
    rate = std::min(rate, traffic_class.max_rate.value_or(rate));
    if (traffic_class.max_flow_rate)
      flow_rate = traffic_class.max_flow_rate->scaled(1 / *slowdown_);
  }
  if (throttled_.contains({nic, priority})) rate = rate / kThrottle;
  const NetworkNamespace::Visit visit(testbed_.hosts()[port.node].network());
  const agent::HtbClass shaper{testbed_.nic(nic).interface_index(), priority,
                               scenario_.transport.largest_frame()};
  shaper.set_rate(rate.scaled(1 / *slowdown_));
  if (with_leaves) shaper.set_leaves(flow_rate);
  return true;
} catch (const RunError&) {
  return false;
}

std::vector<std::string> GuestFeed::follow_policy() {
  std::vector<std::string> unshaped;
  for (PortId nic = 0; nic < scenario_.topology.port_count(); ++nic) {
    if (!scenario_.topology.is_nic(nic)) continue;
    bool is_shaped = shape(nic, 0, true);  // for traffic of no class
    for (const TrafficClass& traffic_class : scenario_.policy.classes)
      is_shaped &= shape(nic, traffic_class.priority, true);
    if (!is_shaped) unshaped.push_back(scenario_.topology.owner_name(nic));
  }
  return unshaped;
}

bool GuestFeed::has_waiting() const {
  pollfd request{fd(), POLLIN, 0};
  return !testbed_.context().guests.empty() || ::poll(&request, 1, 0) > 0;
}

void GuestFeed::admit(Time now) {
  std::array<epoll_event, 256> ready;
  const int count = ::epoll_wait(fd(), ready.data(), static_cast<int>(ready.size()), 0);
  for (size_t i = 0; std::cmp_less(i, count); ++i)
    static_cast<HostNic*>(ready[i].data.ptr)->read_guests(now);

  const Bytes frame = scenario_.transport.largest_frame();
  for (const auto& [id, packet] : std::exchange(testbed_.context().guests, {})) {
    ++frames_;
    Nic& nic = fabric_.nic(id);
    if (packet.destination == kNoPort || packet.destination == id) {
      nic.drop(packet, DropReason::no_route);
      continue;
    }
    if (GuestListener* listener = testbed_.context().guest_listener)
      listener->guest_sent(now, id, packet);
    nic.send_guest(now, packet);
    if (nic.guest_backlog(packet.priority) > frame * kFramesToThrottle &&
        throttled_.emplace(id, packet.priority).second) {
      shape(id, packet.priority);
    }
  }
  for (auto next = throttled_.begin(); next != throttled_.end();) {
    const auto [id, priority] = *next++;
    if (fabric_.nic(id).guest_backlog(priority) > frame * kFramesToRelease) continue;
    throttled_.erase({id, priority});
    shape(id, priority);
  }
}

}  // namespace weir::lab
