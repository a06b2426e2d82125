// Arista EOS on Trident and Tomahawk switches, as configuration.
#include <algorithm>

#include "weir/formats/export/export.h"
#include "weir/formats/switch/dialect.h"

namespace weir::formats {
namespace {

std::string eos_alpha(double alpha, const std::string& what, Draft& out) {
  const int exponent = exponent_of_alpha(alpha, -7, 3, what, out);
  return fmt::format("{}{}", exponent < 0 ? "1/" : "", 1 << std::abs(exponent));
}

void write_eos_buffers(const Policy& policy, const std::vector<PortGroup>& groups, Draft& out) {
  out.line("!\nplatform trident mmu queue profile weir");
  if (const std::optional<PfcSettings> pfc = common_lossless_buffer(policy, groups, out)) {
    if (pfc->threshold) {
      out.omitted("pfc.threshold: thresholds are dynamic");
    } else {
      out.line("   ingress threshold {}", eos_alpha(pfc->alpha, "pfc.alpha", out));
    }
    if (pfc->headroom) out.line("   ingress headroom bytes {}", pfc->headroom->count());
    if (!pfc->headroom) out.assumed("the switch's own headroom");
    if (pfc->resume_gap) out.omitted("pfc.resume_gap");
  }
  for (const auto& [priority, alpha] : lossy_alphas(policy, groups, out))
    out.line("   egress unicast queue {} threshold {}", priority,
             eos_alpha(alpha, setting_of(policy, priority, "pfc.alpha"), out));
  out.line("platform trident mmu queue profile weir apply");
}

void write_eos_watchdog(const WatchdogSettings& watchdog, Draft& out) {
  constexpr std::string_view kSet = "priority-flow-control pause watchdog";
  const Time detect = in_steps(watchdog.detect, 10_ms, 10_ms, 60_s, "watchdog.detect", out);
  const Time restore = in_steps(watchdog.restore, 10_ms, 10_ms, 60_s, "watchdog.restore", out);
  const Time poll =
      in_steps(watchdog.poll, 1_ms, 5_ms, std::min(detect, restore) / 2, "watchdog.poll", out);
  out.line("!\n{} default timeout {:.2f}", kSet, detect.over(1_s));
  out.line("{} default recovery-time {:.2f}", kSet, restore.over(1_s));
  out.line("{} default polling-interval {:.3f}", kSet, poll.over(1_s));
  // With no action it would shut the port down.
  out.line("{} action {}", kSet,
           watchdog.action == WatchdogSettings::Action::drop ? "drop" : "no-drop");
}

void write_eos_profile(const Policy& policy, const PortGroup& group, Draft& out) {
  out.line("!\nqos profile {}\n   qos trust dscp", group.profile);
  if (policy.lossless_priorities() != 0 && policy.pause_scope == PauseScope::priority) {
    out.line("   priority-flow-control on");
    for (const TrafficClass& traffic_class : policy.classes) {
      if (traffic_class.lossless)
        out.line("   priority-flow-control priority {} no-drop", traffic_class.priority);
    }
    if (policy.watchdog) out.line("   priority-flow-control pause watchdog");
    if (policy.watchdog && policy.watchdog->action == WatchdogSettings::Action::alert)
      out.line("   priority-flow-control pause watchdog port action notify-only");
  }
  const std::map<Priority, int64_t> shares = rounded_shares(policy, Unclassed::given_a_share, out);
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    const QueueSettings& queue = group.settings.queues[priority];
    if (!queue.strict && !shares.contains(priority)) continue;
    out.line("   !\n   uc-tx-queue {}", priority);
    out.line("      {}", queue.strict ? "priority strict"
                                      : fmt::format("no priority\n      bandwidth percent {}",
                                                    shares.at(priority)));
    if (queue.strict && !shares.empty() && priority < shares.rbegin()->first)
      out.omitted(
          setting_of(policy, priority,
                     "strict scheduling may not hold, since a queue above it shares the link"));
    if (const std::optional<Marking>& ecn = queue.ecn.value) {
      out.line(
          "      random-detect ecn minimum-threshold {} bytes maximum-threshold {} bytes "
          "max-mark-probability {} weight 0",
          std::max(1_B, ecn->kmin).count(), std::max(1_B, ecn->kmax).count(),
          whole_percent(ecn->pmax, 1, setting_of(policy, priority, "pmax"), out));
    }
  }
}

}  // namespace

void export_eos(const Document& policy, Flags& flags, Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  const std::vector<PortGroup> groups = port_groups(
      policy, flags, [](size_t place) { return fmt::format("Ethernet{}", place + 1); }, out);
  for (const auto& [priority, its] : dscps_by_priority(wanted, out))
    out.line("qos map dscp {} to traffic-class {}", fmt::join(its, " "), priority);
  write_eos_buffers(wanted, groups, out);
  if (wanted.watchdog && wanted.pause_scope == PauseScope::link) {
    out.omitted("the watchdog, which goes with PFC");
  } else if (wanted.watchdog) {
    write_eos_watchdog(*wanted.watchdog, out);
  }
  for (const PortGroup& group : groups) {
    write_eos_profile(wanted, group, out);
    for (const std::string& port : group.names) {
      out.line("!\ninterface {}\n   service-profile {}", port, group.profile);
      if (wanted.pause_scope == PauseScope::link)
        out.line("   flowcontrol send on\n   flowcontrol receive on");
    }
  }
  out.assumed("a platform whose queues are named uc-tx-queue; on others, write tx-queue");
  note_disturbance("`platform trident mmu queue profile weir apply`",
                   "it replaces the switch's buffer profile, and may drop packets on every port",
                   out);
  note_disturbance("`service-profile`",
                   wanted.lossless_priorities() == 0
                       ? "it replaces a port's QoS profile, and may drop packets there"
                       : "it replaces a port's QoS profile and changes its flow control, which may "
                         "drop packets or flap the link",
                   out);
  note_what_is_not_undone("PFC, ECN and a watchdog that an interface or an earlier export set",
                          out);
  note_what_switches_lack(wanted, out);
  note_port_exceptions(wanted, out);
}

}  // namespace weir::formats
