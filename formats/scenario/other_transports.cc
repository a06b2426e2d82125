// InfiniBand, Ultra Ethernet and TCP. Each brings its own flow control and congestion control, so
// from a class it takes only the priority, the scheduling and the caps.
#include <fmt/format.h>

#include "weir/core/topology/round_trip.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr auto kRoceClassKeys = std::to_array<std::string_view>(
    {"cc", "dcqcn", "timely", "swift", "hpcc", "parameters", "telemetry", "ecn", "pfc", "by_rate"});

std::string under_transport(const Field& kind) {
  return fmt::format("under {0}, only under RoCE (`--set transport.kind={0}` sets such keys aside)",
                     kind.text());
}

std::optional<Bytes> size_or_auto(const Field& section, std::string_view key, Bytes least) {
  const Field field = section.with_default(key, "auto");
  return field.is_word("auto") ? std::nullopt
                               : std::optional(field.quantity(least, kLargestBuffer));
}

// The automatic thresholds are these shares of the bandwidth-delay product.
EcnSettings read_marking(const Field& section, const Scenario& scenario, double kmin, double kmax) {
  section.allow_keys({"kmin", "kmax"});
  const std::optional<Bytes> low = size_or_auto(section, "kmin", 0_B);
  const std::optional<Bytes> high = size_or_auto(section, "kmax", low.value_or(0_B));
  if (!low && !high) {
    const Time round_trip = longest_round_trip(scenario.topology, scenario.transport);
    return {Depth{.of_link = round_trip.scaled(kmin)}, Depth{.of_link = round_trip.scaled(kmax)},
            1};
  }
  // One that is left out keeps its usual ratio to the other.
  return {Depth{.size = low ? *low : high->scaled(kmin / kmax)},
          Depth{.size = high ? *high : low->scaled(kmax / kmin)}, 1};
}

void read_infiniband(const Field& section, Scenario& scenario) {
  const Bytes least = scenario.transport.largest_frame() + 64_B;  // whole blocks
  const Field field = section.with_default("lane_buffer", "auto");
  if (!field.is_word("auto"))
    scenario.transport.infiniband.lane_buffer = field.quantity(least, 1024_MiB);
  for (TrafficClass& traffic_class : scenario.policy.classes) traffic_class.lossless = true;
}

void read_uec(const Field& section, Scenario& scenario) {
  constexpr double kTargetWithTrimming = 0.75;
  constexpr int64_t kQueueWithoutTrimming = 5;
  UecSettings& uec = scenario.transport.uec;
  uec.base_round_trip = longest_round_trip(scenario.topology, scenario.transport);
  uec.control_priority = scenario.policy.cnp_priority;
  uec.paths = section.with_default("paths", std::to_string(uec.paths)).count(1, 256);
  uec.trims = section.with_default("trimming", "on").boolean();
  const Field target = section.with_default("target_delay", "auto");
  uec.target_delay = target.is_word("auto")
                         ? uec.base_round_trip.scaled(uec.trims ? kTargetWithTrimming : 1)
                         : target.quantity(100_ns, 1_s);

  const std::optional<Bytes> queue =
      size_or_auto(section, "queue", scenario.transport.largest_frame());
  const EcnSettings ecn = read_marking(section.section("ecn"), scenario, 0.2, 0.8);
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

void read_tcp(const Field& section, Scenario& scenario) {
  TcpSettings& tcp = scenario.transport.tcp;
  const Field control = section.with_default("cc", "cubic");
  tcp.control = static_cast<TcpSettings::Control>(control.choice({"cubic", "dctcp"}));
  tcp.initial_window =
      section.with_default("initial_window", std::to_string(tcp.initial_window)).count(1, 10'000);
  PortTuning tuning;
  tuning.queue_limit = size_or_auto(section, "queue", scenario.transport.largest_frame());
  const bool marks = tcp.control == TcpSettings::Control::dctcp;
  if (marks) {
    tuning.ecn = read_marking(section.section("ecn"), scenario, 1, 1);
  } else {
    section.refuse("ecn", control, "under Cubic, which ignores marks");
  }
  for (TrafficClass& traffic_class : scenario.policy.classes) {
    traffic_class.marks = marks;
    traffic_class.tuning = tuning;
  }
}

}  // namespace

void refuse_roce_settings(const Field& policy, const Field& transport_kind) {
  const std::string why = under_transport(transport_kind);
  refuse_acting_controller(policy, transport_kind, why);
  policy.section("controller").refuse("preset", transport_kind, why);
  if (const auto scope = policy.optional("flow_control"); scope && !scope->is_word("pfc"))
    policy.refuse("flow_control", transport_kind, why);
  // Ultra Ethernet's ACKs and trimmed packets take the CNPs' priority.
  if (!transport_kind.is_word("uec")) policy.refuse("cnp", transport_kind, why);
  for (const Field& item : policy.section("classes", "[{name: training}]").items()) {
    const std::optional<Field> lossless = item.optional("lossless");
    if (lossless && lossless->boolean() != transport_kind.is_word("infiniband"))
      item.refuse("lossless", transport_kind, why);
    for (const std::string_view key : kRoceClassKeys) item.refuse(key, transport_kind, why);
  }
}

void read_other_transport(const Field& section, const Field& policy, Scenario& scenario) {
  // Reading the policy has filled in RoCE's defaults.
  policy.remove("flow_control");
  if (scenario.transport.kind != TransportKind::uec) policy.remove("cnp");
  for (const Field& item : policy.section("classes").items()) {
    item.remove("lossless");
    for (const std::string_view key : kRoceClassKeys) item.remove(key);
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
