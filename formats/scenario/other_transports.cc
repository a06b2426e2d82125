// InfiniBand, Ultra Ethernet and TCP. Each brings its own flow control and congestion control, so
// from a class it takes only the priority, the scheduling and the caps.
#include <fmt/format.h>

#include "weir/core/topology/round_trip.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/keys/transport.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

std::vector<const keys::Row*> roce_class_keys() {
  const auto& key = keys::of<keys::Class>();
  return {&key.cc,         &key.dcqcn,     &key.timely, &key.swift, &key.hpcc,
          &key.parameters, &key.telemetry, &key.ecn,    &key.pfc,   &key.by_rate};
}

std::string under_transport(const Setting& kind) {
  return fmt::format("under {0}, only under RoCE (`--set transport.kind={0}` sets such keys aside)",
                     kind.text());
}

// The automatic thresholds are these shares of the bandwidth-delay product.
EcnSettings read_marking(const Setting& section, const Scenario& scenario, double kmin,
                         double kmax) {
  const auto& key = section.allow<keys::Marking>();
  const std::optional<Bytes> low = section.get(key.kmin);
  const std::optional<Bytes> high = section.get(key.kmax.from(low.value_or(0_B)));
  if (!low && !high) {
    const Time round_trip = longest_round_trip(scenario.topology, scenario.transport);
    return {Depth{.of_link = round_trip.scaled(kmin)}, Depth{.of_link = round_trip.scaled(kmax)},
            1};
  }
  // One that is left out keeps its usual ratio to the other.
  return {Depth{.size = low ? *low : high->scaled(kmin / kmax)},
          Depth{.size = high ? *high : low->scaled(kmax / kmin)}, 1};
}

void read_infiniband(const Setting& section, Scenario& scenario) {
  const Bytes least = scenario.transport.largest_frame() + 64_B;  // whole blocks
  scenario.transport.infiniband.lane_buffer =
      section.get(keys::of<keys::Infiniband>().lane_buffer.from(least));
  for (TrafficClass& traffic_class : scenario.policy.classes) traffic_class.lossless = true;
}

void read_uec(const Setting& section, Scenario& scenario) {
  constexpr double kTargetWithTrimming = 0.75;
  constexpr int64_t kQueueWithoutTrimming = 5;
  const auto& key = keys::of<keys::Uec>();
  UecSettings& uec = scenario.transport.uec;
  uec.base_round_trip = longest_round_trip(scenario.topology, scenario.transport);
  uec.control_priority = scenario.policy.cnp_priority;
  uec.paths = section.get(key.paths);
  uec.trims = section.get(key.trimming);
  uec.target_delay = section.get(key.target_delay)
                         .value_or(uec.base_round_trip.scaled(uec.trims ? kTargetWithTrimming : 1));

  const std::optional<Bytes> queue =
      section.get(key.queue.from(scenario.transport.largest_frame()));
  const EcnSettings ecn = read_marking(section.at(key.ecn), scenario, 0.2, 0.8);
  std::map<Rate, PortTuning> by_rate;
  for (const PortId port : scenario.topology.switch_ports()) {
    const Rate rate = scenario.topology.port(port).link.rate;
    const Bytes usual =
        bytes_sent_in(uec.base_round_trip, rate) * (uec.trims ? 1 : kQueueWithoutTrimming);
    PortTuning& tuning = by_rate[rate];
    tuning.ecn = ecn;
    tuning.queue_limit = queue.value_or(usual);
  }
  for (TrafficClass& traffic_class : scenario.policy.classes) {
    traffic_class.marks = true;
    traffic_class.tuning_by_rate = by_rate;
  }
}

void read_tcp(const Setting& section, Scenario& scenario) {
  const auto& key = keys::of<keys::Tcp>();
  TcpSettings& tcp = scenario.transport.tcp;
  tcp.control = section.get(key.cc);
  tcp.initial_window = section.get(key.initial_window);
  PortTuning tuning;
  tuning.queue_limit = section.get(key.queue.from(scenario.transport.largest_frame()));
  const bool marks = tcp.control == TcpSettings::Control::dctcp;
  if (marks) {
    tuning.ecn = read_marking(section.at(key.ecn), scenario, 1, 1);
  } else {
    section.refuse(key.ecn, section.at(key.cc), "under Cubic, which ignores marks");
  }
  for (TrafficClass& traffic_class : scenario.policy.classes) {
    traffic_class.marks = marks;
    traffic_class.tuning = tuning;
  }
}

}  // namespace

void refuse_roce_settings(const Setting& policy, const Setting& transport_kind) {
  const auto& key = keys::of<keys::PolicyFile>();
  const keys::Row& lossless_key = keys::of<keys::Class>().lossless;
  const std::string why = under_transport(transport_kind);
  refuse_acting_controller(policy, transport_kind, why);
  policy.at(key.controller).refuse(keys::of<keys::Controller>().preset, transport_kind, why);
  if (const auto scope = policy.optional(key.flow_control); scope && !scope->is_word("pfc"))
    policy.refuse(key.flow_control, transport_kind, why);
  policy.refuse(key.by_port, transport_kind, why);
  // Ultra Ethernet's ACKs and trimmed packets take the CNPs' priority.
  if (!transport_kind.is_word("uec")) policy.refuse(key.cnp, transport_kind, why);
  for (const Setting& item : policy.at(key.classes).items()) {
    const std::optional<Setting> lossless = item.optional(lossless_key);
    if (lossless && lossless->boolean() != transport_kind.is_word("infiniband"))
      item.refuse(lossless_key, transport_kind, why);
    for (const keys::Row* row : roce_class_keys()) item.refuse(*row, transport_kind, why);
  }
}

void read_other_transport(const Setting& section, const Setting& policy, Scenario& scenario) {
  const auto& key = keys::of<keys::PolicyFile>();
  // Reading the policy has filled in RoCE's defaults.
  policy.remove(key.flow_control);
  if (scenario.transport.kind != TransportKind::uec) policy.remove(key.cnp);
  for (const Setting& item : policy.at(key.classes).items()) {
    item.remove(keys::of<keys::Class>().lossless);
    for (const keys::Row* row : roce_class_keys()) item.remove(*row);
  }
  for (TrafficClass& traffic_class : scenario.policy.classes) {
    traffic_class.cc = RateControl::none;
    traffic_class.lossless = traffic_class.marks = false;
  }
  const TransportKind kind = scenario.transport.kind;
  (kind == TransportKind::infiniband ? read_infiniband
   : kind == TransportKind::uec      ? read_uec
                                     : read_tcp)(section, scenario);
}

}  // namespace weir::formats
