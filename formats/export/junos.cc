// Junos Evolved on QFX switches, as `set` commands.
#include <algorithm>

#include "weir/formats/convert/cable.h"
#include "weir/formats/export/export.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/switch/dialect.h"

namespace weir::formats {
namespace {

class JunosWriter {
 public:
  JunosWriter(const Document& document, Flags& flags, Draft& out)
      : document_(document),
        policy_(document.scenario.policy),
        flags_(flags),
        out_(out),
        shares_(rounded_shares(policy_, Unclassed::given_a_share, out)) {
    for (const auto& [priority, share] : shares_) used_.insert(priority);
    for (const TrafficClass& traffic_class : policy_.classes) used_.insert(traffic_class.priority);
    used_.insert(policy_.cnp_priority);
  }

  void write() {
    const std::vector<PortGroup> groups = port_groups(
        document_, flags_, [](size_t place) { return fmt::format("et-0/0/{}", place); }, out_);
    write_classes(groups.front().settings);
    const bool has_pfc =
        policy_.lossless_priorities() != 0 && policy_.pause_scope == PauseScope::priority;
    if (has_pfc) write_pfc();
    for (const PortGroup& group : groups) {
      for (const Priority priority : used_) write_scheduler(group, priority);
      for (const std::string& port : group.names) {
        set("interfaces {} scheduler-map {}", port, group.profile);
        set("interfaces {} unit * classifiers dscp weir", port);
        if (has_pfc) set("interfaces {} congestion-notification-profile weir", port);
        if (policy_.pause_scope == PauseScope::link)
          out_.line("set interfaces {} ether-options flow-control", port);
      }
    }
    if (has_pfc) {
      note_disturbance("`congestion-notification-profile`",
                       "a commit that sets or changes PFC blocks the whole port until it is done, "
                       "and drops packets of every queue",
                       out_);
    } else {
      note_what_is_not_undone("a port's congestion-notification-profile, and so its PFC", out_);
    }
    if (policy_.pause_scope == PauseScope::link)
      note_disturbance("`ether-options flow-control`", "a change may flap the link", out_);
    out_.warning(
        "this replaces each port's classifier and scheduler map, so a DSCP of no class loses its "
        "mapping; add those that you use to `classifiers dscp weir`");
    if (!has_pfc && policy_.watchdog) out_.omitted("the watchdog, which goes with PFC");
    out_.omitted(
        "pfc.alpha and pfc.threshold: dynamic-threshold is a step from 0 to 10, whose alpha "
        "depends on the platform");
  }

 private:
  template <class... Arguments>
  void set(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    out_.line("set class-of-service {}",
              fmt::format(pattern, std::forward<Arguments>(arguments)...));
  }

  // `set` would add to what an earlier export left there.
  void forget(std::string_view statement) { out_.line("delete class-of-service {}", statement); }

  // Queue 0 has a class from the start, which takes the DSCPs of no other.
  std::string forwarding_class(Priority priority) const {
    const bool is_lossless = (policy_.lossless_priorities() & mask_of(priority)) != 0;
    return priority == 0 && !is_lossless ? "best-effort" : fmt::format("weir-{}", priority);
  }

  void write_classes(const PortSettings& port) {
    for (const Priority priority : used_) {
      if (forwarding_class(priority) == "best-effort") continue;
      set("forwarding-classes class {} queue-num {}{}", forwarding_class(priority), priority,
          port.queues[priority].lossless.value ? fmt::format(" no-loss pfc-priority {}", priority)
                                               : "");
    }
    for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
      if (const std::optional<Priority> priority = port.priority_of[dscp].value)
        set("classifiers dscp weir forwarding-class {} loss-priority low code-points {:06b}",
            forwarding_class(*priority), dscp);
    }
  }

  void write_pfc() {
    constexpr Bytes kVlanTag = 4_B;
    constexpr std::string_view kProfile = "congestion-notification-profile weir";
    forget(kProfile);
    set("{} input cable-length {:.0f}", kProfile,
        metres_of(longest_cable(document_, flags_, out_)));
    const Bytes frame = document_.scenario.transport.largest_frame() + kVlanTag;
    if (!document_.has_topology())
      out_.assumed(fmt::format("RoCE's MTU is 4096, so frames are up to {} bytes", frame.count()));
    for (const TrafficClass& traffic_class : policy_.classes) {
      if (!traffic_class.lossless) continue;
      set("{} input dscp code-point {:06b} pfc mru {}", kProfile, traffic_class.dscp,
          frame.count());
      set("{} output ieee-802.1 code-point {:03b} flow-control-queue {}", kProfile,
          traffic_class.priority, traffic_class.priority);
    }
    out_.omitted(
        "pfc.headroom and pfc.resume_gap in bytes: Junos works headroom out from the cable and the "
        "MRU");
    const WatchdogSettings* watchdog = dropping_watchdog(policy_, out_);
    if (watchdog == nullptr) return;
    const Time poll = in_steps(watchdog->poll, 100_ms, 100_ms, 1_s, "watchdog.poll", out_);
    const Time detect =
        in_steps(watchdog->detect, poll, poll * 2, poll * 10, "watchdog.detect", out_);
    set("{} pfc-watchdog poll-interval {}", kProfile, poll.over(1_ms));
    set("{} pfc-watchdog detection {}", kProfile, detect.over(poll));
    set("{} pfc-watchdog recovery {}", kProfile,
        in_steps(watchdog->restore, 1_ms, 200_ms, 1_s, "watchdog.restore", out_).over(1_ms));
    out_.assumed(
        "watchdog.restore as the recovery time, which does not wait for the pauses to end");
  }

  Bytes queue_size(const QueueSettings& queue) {
    if (const std::optional<Field> given = flags_.optional("queue-size"))
      return given->quantity(1_KB, kLargestBuffer);
    const PfcSettings pfc = queue.buffer.value.value_or(PfcSettings());
    const Bytes size =
        pfc.threshold.value_or(document_.scenario.memory.size.scaled(pfc.alpha / (1 + pfc.alpha)));
    out_.assumed(
        fmt::format("a full queue is {}, of which ECN's fill levels are percentages; --queue-size "
                    "gives the real one",
                    approximately(size)));
    return std::max(1_B, size);
  }

  void write_scheduler(const PortGroup& group, Priority priority) {
    const QueueSettings& queue = group.settings.queues[priority];
    const std::string name = fmt::format("{}-{}", group.profile, priority);
    forget("schedulers " + name);
    if (queue.strict) {
      set("schedulers {} priority strict-high", name);
    } else {
      set("schedulers {} transmit-rate percent {}", name, shares_.at(priority));
    }
    if (const std::optional<Marking>& ecn = queue.ecn.value) {
      const Bytes size = queue_size(queue);
      const auto what = [&](std::string_view key) { return setting_of(policy_, priority, key); };
      // The two points of the ramp have to differ.
      const int64_t low =
          whole_percent(std::min(0.99, ecn->kmin.over(size)), 0, what("kmin, of the queue,"), out_);
      const int64_t high =
          whole_percent(ecn->kmax.over(size), low + 1, what("kmax, of the queue,"), out_);
      forget("drop-profiles " + name);
      set("drop-profiles {} interpolate fill-level [ {} {} ]", name, low, high);
      set("drop-profiles {} interpolate drop-probability [ 0 {} ]", name,
          whole_percent(ecn->pmax, 1, what("pmax"), out_));
      set("schedulers {0} drop-profile-map loss-priority any protocol any drop-profile {0}", name);
      set("schedulers {} explicit-congestion-notification", name);
    }
    set("scheduler-maps {} forwarding-class {} scheduler {}", group.profile,
        forwarding_class(priority), name);
  }

  const Document& document_;
  const Policy& policy_;
  Flags& flags_;
  Draft& out_;
  std::map<Priority, int64_t> shares_;
  std::set<Priority> used_;
};

}  // namespace

void export_junos(const Document& policy, Flags& flags, Draft& out) {
  JunosWriter(policy, flags, out).write();
  note_what_switches_lack(policy.scenario.policy, out);
  note_port_exceptions(policy.scenario.policy, out);
}

}  // namespace weir::formats
