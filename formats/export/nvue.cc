// Cumulus Linux 5, as NVUE commands.
#include <algorithm>
#include <cmath>

#include "weir/formats/convert/cable.h"
#include "weir/formats/export/export.h"
#include "weir/formats/switch/dialect.h"

namespace weir::formats {
namespace {

std::string nvue_alpha(double alpha, const std::string& what, Draft& out) {
  const int exponent = exponent_of_alpha(alpha, -7, 6, what, out);
  return fmt::format("alpha_{}{}", exponent < 0 ? "1_" : "", 1 << std::abs(exponent));
}

// The first group's settings are the switch's defaults.
std::string nvue_profile(const PortGroup& group) {
  return group.profile == "weir" ? "default-global" : group.profile;
}

void write_nvue_marking(const Policy& policy, const PortGroup& group, Draft& out) {
  for (const TrafficClass& traffic_class : policy.classes) {
    const Priority priority = traffic_class.priority;
    const std::string set = fmt::format("nv set qos congestion-control {} traffic-class {}",
                                        nvue_profile(group), priority);
    const std::optional<Marking>& ecn = group.settings.queues[priority].ecn.value;
    if (ecn) {
      out.line("{} min-threshold {}\n{} max-threshold {}", set, ecn->kmin.count(), set,
               ecn->kmax.count());
      out.line("{} probability {}", set,
               whole_percent(ecn->pmax, 1, setting_of(policy, priority, "pmax"), out));
    }
    out.line("{} ecn {}", set, ecn ? "enable" : "disable");
  }
  if (group.profile != "weir")
    out.line("nv set interface {} qos congestion-control profile {}", fmt::join(group.names, ","),
             group.profile);
}

void write_nvue_pauses(const Document& document, const std::string& ports, Flags& flags,
                       Draft& out) {
  const Policy& policy = document.scenario.policy;
  std::set<int> lossless;
  for (const TrafficClass& traffic_class : policy.classes) {
    if (traffic_class.lossless) lossless.insert(traffic_class.priority);
  }
  out.line("nv set qos traffic-pool default-lossy memory-percent 50");
  out.line("nv set qos traffic-pool default-lossless memory-percent 50");
  out.assumed("half of the buffer for the lossless pool, which has to be carved out");
  const bool is_pfc = policy.pause_scope == PauseScope::priority;
  const std::string set = is_pfc ? "nv set qos pfc default-global" : "nv set qos link-pause weir";
  if (is_pfc) out.line("{} switch-priority {}", set, fmt::join(lossless, ","));
  out.line("{0} tx enable\n{0} rx enable\n{0} cable-length {1:.0f}", set,
           metres_of(longest_cable(document, flags, out)));
  if (!is_pfc) out.line("nv set interface {} qos link-pause profile weir", ports);
  const WatchdogSettings* watchdog = dropping_watchdog(policy, out);
  if (watchdog == nullptr) return;
  const Time poll = in_steps(watchdog->poll, 1_ms, 100_ms, 5_s, "watchdog.poll", out);
  out.line("nv set qos pfc-watchdog polling-interval {}", poll.over(1_ms));
  out.line("nv set qos pfc-watchdog robustness {}",
           in_steps(watchdog->detect, poll, poll, poll * 1000, "watchdog.detect", out).over(poll));
  out.line("nv set interface {} qos pfc-watchdog state enable", ports);
  out.omitted("watchdog.restore: a queue recovers after one poll with no pause");
}

void write_nvue_buffers(const Policy& policy, const std::vector<PortGroup>& groups, Draft& out) {
  constexpr std::string_view kSet = "nv set qos advance-buffer-config default-global";
  if (const std::optional<PfcSettings> pfc = common_lossless_buffer(policy, groups, out)) {
    if (pfc->threshold) {
      out.omitted("pfc.threshold, which would make the whole pool static");
    } else {
      out.line("{} ingress-lossless-buffer shared-alpha {}", kSet,
               nvue_alpha(pfc->alpha, "pfc.alpha", out));
    }
    if (pfc->headroom || pfc->resume_gap)
      out.omitted("pfc.headroom and pfc.resume_gap: the switch works them out from the cable");
  }
  for (const auto& [priority, alpha] : lossy_alphas(policy, groups, out)) {
    out.line("{} egress-lossy-buffer traffic-class {} shared-alpha {}", kSet, priority,
             nvue_alpha(alpha, setting_of(policy, priority, "pfc.alpha"), out));
  }
}

// All eight, since the defaults' shares would otherwise come to over 100%.
void write_nvue_scheduler(const Policy& policy, Draft& out) {
  const std::map<Priority, int64_t> shares = rounded_shares(policy, Unclassed::given_a_share, out);
  std::map<Priority, double> weights;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((policy.strict_priorities() & mask_of(priority)) == 0)
      weights[priority] =
          shares.contains(priority) ? static_cast<double>(shares.at(priority)) : 0.01;
  }
  const std::map<Priority, int64_t> percentages = as_percentages(weights);
  if (weights.size() != shares.size())
    out.rounded("the shares, to leave 1% to each traffic class that is not used");
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    const std::string set =
        fmt::format("nv set qos egress-scheduler default-global traffic-class {}", priority);
    out.line("{} mode {}", set, percentages.contains(priority) ? "dwrr" : "strict");
    if (percentages.contains(priority)) out.line("{} bw-percent {}", set, percentages.at(priority));
  }
}

}  // namespace

void export_nvue(const Document& policy, Flags& flags, Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  const std::vector<PortGroup> groups = port_groups(
      policy, flags, [](size_t place) { return fmt::format("swp{}", place + 1); }, out);
  out.line("nv set qos mapping default-global trust l3");
  for (const auto& [priority, its] : dscps_by_priority(wanted, out))
    out.line("nv set qos mapping default-global dscp {} switch-priority {}", fmt::join(its, ","),
             priority);
  std::vector<std::string> ports;
  for (const PortGroup& group : groups) {
    write_nvue_marking(wanted, group, out);
    ports.insert(ports.end(), group.names.begin(), group.names.end());
  }
  if (wanted.lossless_priorities() != 0)
    write_nvue_pauses(policy, fmt::to_string(fmt::join(ports, ",")), flags, out);
  write_nvue_buffers(wanted, groups, out);
  write_nvue_scheduler(wanted, out);
  out.assumed(
      "these are the switch's defaults, and so hold on every port that has no profile of its own");
  note_disturbance(
      wanted.lossless_priorities() == 0 ? "`qos advance-buffer-config`"
      : wanted.pause_scope == PauseScope::link
          ? "`qos link-pause`, `qos traffic-pool` and `qos advance-buffer-config`"
          : "`qos pfc`, `qos traffic-pool` and `qos advance-buffer-config`",
      "`nv config apply` lays out the ASIC's buffers again, and any port may drop packets", out);
  note_what_is_not_undone("PFC and ECN of other priorities, a watchdog, and `qos roce`", out);
  note_what_switches_lack(wanted, out);
  note_port_exceptions(wanted, out);
}

}  // namespace weir::formats
