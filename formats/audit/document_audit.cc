#include "weir/core/topology/deadlock.h"
#include "weir/formats/audit/audit.h"
#include "weir/formats/audit/switch_rules.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats {
namespace {

constexpr size_t kMostFaultsTried = 16;

std::string way_out_of_deadlock(const Scenario& scenario) {
  const std::optional<WatchdogSettings>& watchdog = scenario.policy.watchdog;
  const bool has_pfc = scenario.transport.kind == TransportKind::roce;
  return fmt::format("add links so that every path goes up and then down{}",
                     !has_pfc    ? ""
                     : !watchdog ? "; or add `watchdog: on`, which ends a deadlock by dropping"
                     : watchdog->action == WatchdogSettings::Action::alert
                         ? "; or give the watchdog `action: drop`, so that it ends a deadlock"
                         : "; the watchdog only ends each deadlock after it has formed");
}

// Whether it found any.
bool report_cycle(const Document& document, Routing& routing, const std::string& when,
                  Findings& out) {
  const Topology& topology = document.scenario.topology;
  const std::vector<PortId> cycle =
      find_buffer_cycle(topology, routing, document.scenario.switching);
  if (cycle.empty()) return false;
  std::vector<std::string> names;
  names.reserve(cycle.size());
  for (const PortId port : cycle) names.push_back(topology.owner_name(port));
  out.add(
      {Rule::deadlock, when.empty() ? Severity::error : Severity::warning,
       when.empty() ? location_of(document, {"topology", "links"})
                    : location_of(document, {"faults"}),
       fmt::format("the routes can deadlock under {}{}",
                   document.scenario.transport.kind == TransportKind::roce ? "PFC" : "credits",
                   when),
       fmt::format(
           "on shortest paths, each of these {} links can fill with packets for the next: {} > {}",
           cycle.size(), fmt::join(names, " > "), names.front()),
       way_out_of_deadlock(document.scenario)});
  return true;
}

// With every link up, and then as each fault leaves them.
void check_routes(const Document& document, Findings& out, Draft& notes) {
  const Scenario& scenario = document.scenario;
  if (!can_search_for_deadlock(scenario.topology))
    return notes.omitted("deadlock, since the fabric is too large to search");
  Routing intact(scenario.topology);
  if (report_cycle(document, intact, "", out)) return;
  std::set<Time> moments;
  for (const Fault& fault : scenario.faults) {
    if (fault.kind == Fault::Kind::down) moments.insert(fault.at);
  }
  if (moments.size() > kMostFaultsTried) notes.omitted("deadlock after the first 16 faults");
  size_t tried = 0;
  for (const Time now : moments) {
    Routing routing(scenario.topology);
    for (const Fault& fault : scenario.faults) {
      if (fault.kind != Fault::Kind::down || !fault.is_in_force(now)) continue;
      for (const PortId port : fault.ports) routing.set_link(port, false);
    }
    if (report_cycle(document, routing,
                     fmt::format(", with the links that are down at {}", to_string(now)), out) ||
        ++tried == kMostFaultsTried)
      return;
  }
}

void check_pool(const SwitchSettings& device, bool has_topology, bool is_size_known,
                Findings& out) {
  const PortSettings& port = device.ports.front();
  if (!device.pool || device.pool->value >= port.largest_frame * 2) return;
  out.add({Rule::pools, is_size_known ? Severity::error : Severity::warning, device.pool->where,
           "the headroom leaves no pool",
           fmt::format("the headroom and reserves of {} ports take all of the buffer, and {} more",
                       port.count, approximately(std::max(0_B, 0_B - device.pool->value))),
           fmt::format("lower pfc.headroom, or have fewer lossless classes; or {}",
                       has_topology ? "raise topology.buffer"
                                    : "give the switch's own --buffer and --radix")});
}

}  // namespace

void audit_document(const Document& document, Flags& flags, Findings& out, Draft& notes) {
  const Policy& policy = document.scenario.policy;
  if (document.has_topology() && policy.lossless_priorities() != 0 &&
      !document.scenario.switching.scheduled)
    check_routes(document, out, notes);
  if (!document.has_own_policy && document.kind != Document::Kind::scenario) return;
  if (document.scenario.transport.kind != TransportKind::roce)
    return notes.omitted("PFC and ECN settings, which are RoCE's");
  for (const SwitchSettings& device : switch_settings_of(document, flags, notes)) {
    check_pool(device, document.has_topology(), document.has_topology() || flags.optional("buffer"),
               out);
    audit_switch(device, host_traffic_of(policy), Vocabulary::policy, document.has_topology(), out);
  }
  const bool has_headroom = std::ranges::any_of(
      policy.classes, [](const TrafficClass& one) { return one.tuning.pfc.headroom.has_value(); });
  if (has_headroom && !document.has_topology() && !(flags.rate() && flags.cable()))
    notes.omitted("headroom against your links; give --rate and --cable");
}

}  // namespace weir::formats
