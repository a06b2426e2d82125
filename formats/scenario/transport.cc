#include <fmt/format.h>

#include "weir/core/transport/uec/header.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

// Congestion must not be taken for loss. Under PFC a packet can wait behind every buffer of the
// fabric, or in a storm until the watchdog acts. Real NICs are set to about a second.
Time lossless_timeout(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  Time longest_round_trip;
  for (PortId port = 0; port < topology.port_count(); port += 2) {
    longest_round_trip = std::max(longest_round_trip, topology.round_trip(port));
  }
  const Time drain = std::min(1_s, time_to_send(scenario.switch_buffer, topology.slowest_rate()));
  Time timeout = (drain + longest_round_trip * 2) * std::max(4U, topology.switch_count());
  if (scenario.policy.watchdog) timeout = std::max(timeout, scenario.policy.watchdog->restore / 2);
  return std::clamp(timeout, 1_ms, 1_s);
}

// Longer than a packet and its ACK can take through full queues.
Time uec_timeout(const Scenario& scenario) {
  constexpr int64_t kFullQueues = 6;
  Time drain;
  for (const auto& [rate, tuning] : scenario.policy.classes.front().tuning_by_rate)
    drain = std::max(drain, time_to_send(tuning.queue_limit.value_or(0_B), rate));
  return std::min(10_s, scenario.transport.uec.base_round_trip * 2 +
                            drain * kFullQueues * scenario.policy.class_count());
}

// The least that it may be. Linux has 200 ms, which data centres lower to about this.
Time tcp_timeout(const Scenario& /*scenario*/) { return 5_ms; }

struct TransportRow {
  std::string_view name;
  Words keys;
  Framing framing;
  uint32_t ack_every;
  uint32_t most_ack_every;
  Time (*timeout)(const Scenario& scenario);
};

const std::vector<TransportRow>& transport_rows() {
  // InfiniBand has an LRH, a BTH and two CRCs, and a symbol at each end of a packet.
  static const std::vector<TransportRow> rows{
      {"roce", {}, {}, 8, 4096, lossless_timeout},
      {"infiniband", {"lane_buffer"}, {26_B, 42_B, 30_B, 2_B, Time()}, 8, 4096, lossless_timeout},
      {"uec",
       {"paths", "trimming", "target_delay", "queue", "ecn"},
       {64_B, 64_B, 64_B, kPreambleAndGap, Time()},
       UecAnswer::kMostNamed,
       UecAnswer::kMostNamed,
       uec_timeout},
      {"tcp",
       {"cc", "initial_window", "queue", "ecn"},
       {58_B, 58_B, 64_B, kPreambleAndGap, Time()},
       2,
       64,
       tcp_timeout},
  };
  return rows;
}

std::string transports_with(std::string_view key) {
  Words names;
  for (const TransportRow& row : transport_rows()) {
    if (std::ranges::count(row.keys, key) != 0) names.push_back(row.name);
  }
  return fmt::to_string(fmt::join(names, " and "));
}

}  // namespace

Field read_transport_kind(const Field& section, Scenario& scenario) {
  if (section.is(Node::Kind::scalar))
    section.fail("this takes keys and values; write it like {kind: uec}");
  Words keys{"kind", "ack_every", "window", "timeout", "retries"};
  for (const TransportRow& row : transport_rows()) {
    for (const std::string_view key : row.keys) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  Field kind = section.allow_keys(keys).with_default("kind", "roce");
  const TransportRow& chosen = kind.row_of(transport_rows());
  for (const std::string_view key : keys) {
    const std::string others = transports_with(key);
    if (!others.empty() && std::ranges::count(chosen.keys, key) == 0)
      section.refuse(key, kind, fmt::format("under {}, only under {}", chosen.name, others));
  }
  scenario.transport.kind = static_cast<TransportKind>(&chosen - transport_rows().data());
  scenario.transport.framing = chosen.framing;
  return kind;
}

void read_transport(const Field& section, Scenario& scenario) {
  TransportSettings& transport = scenario.transport;
  const TransportRow& row = transport_rows()[static_cast<size_t>(transport.kind)];
  const Field ack_every = section.with_default("ack_every", "auto");
  const uint32_t usual = scenario.policy.acts_on_acks() ? 1 : row.ack_every;
  if (scenario.policy.uses_telemetry()) transport.trailer = kTelemetryTrailer;
  transport.ack_every = ack_every.is_word("auto") ? usual : ack_every.count(1, row.most_ack_every);
  if (const Field window = section.with_default("window", "none"); !window.is_word("none")) {
    // TCP's is a socket buffer, which must hold a segment and has a largest scale.
    const bool is_tcp = transport.kind == TransportKind::tcp;
    transport.window =
        window.quantity(is_tcp ? transport.mtu * 2 : 1_B, is_tcp ? 1_GB : kLargestBuffer);
  }
  const Field timeout = section.with_default("timeout", "auto");
  transport.timeout =
      timeout.is_word("auto") ? row.timeout(scenario) : timeout.quantity(1_us, 10_s);
  transport.reduction_timeout = timeout.is_word("auto")
                                    ? std::max(transport.timeout, lossless_timeout(scenario))
                                    : transport.timeout;
  transport.retries =
      section.with_default("retries", std::to_string(transport.retries)).count(0, 100);
}

}  // namespace weir::formats
