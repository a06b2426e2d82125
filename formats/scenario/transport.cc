#include <fmt/format.h>

#include <array>

#include "weir/core/transport/uec/header.h"
#include "weir/formats/keys/transport.h"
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
  Bytes largest = scenario.memory.size;
  for (const auto& [node, memory] : scenario.memory_by_switch)
    largest = std::max(largest, memory.size);
  const Time drain = std::min(1_s, time_to_send(largest, topology.slowest_rate()));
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

struct TransportDefaults {
  Framing framing;
  uint32_t ack_every;
  uint32_t most_ack_every;
  Time (*timeout)(const Scenario& scenario);
};

// By TransportKind. InfiniBand has an LRH, a BTH and two CRCs, and a symbol at each end of a
// packet.
constexpr std::array<TransportDefaults, 4> kTransportDefaults{{
    {{}, 8, 4096, lossless_timeout},
    {{26_B, 42_B, 30_B, 2_B, Time()}, 8, 4096, lossless_timeout},
    {{64_B, 64_B, 64_B, kPreambleAndGap, Time()},
     UecAnswer::kMostNamed,
     UecAnswer::kMostNamed,
     uec_timeout},
    {{58_B, 58_B, 64_B, kPreambleAndGap, Time()}, 2, 64, tcp_timeout},
}};

std::string transports_with(const keys::Row& row) {
  Words names;
  for (const keys::Section* kind : keys::of<keys::Transport>().kinds) {
    if (kind->allows(row.name)) names.push_back(kind->title);
  }
  return fmt::to_string(fmt::join(names, " and "));
}

}  // namespace

Setting read_transport_kind(const Setting& section, Scenario& scenario) {
  if (section.is(Node::Kind::scalar))
    section.fail("this takes keys and values; write it like {kind: uec}");
  const auto& key = keys::of<keys::Transport>();
  section.allow_any_kind(key);
  Setting kind = section.at(key.kind);
  const size_t chosen = key.kind.read(kind).index();
  for (const keys::Section* other : key.kinds) {
    for (const keys::Row* row : other->rows) {
      if (key.kinds[chosen]->allows(row->name)) continue;
      section.refuse(*row, kind,
                     fmt::format("under {}, only under {}", kind.text(), transports_with(*row)));
    }
  }
  scenario.transport.kind = static_cast<TransportKind>(chosen);
  scenario.transport.framing = kTransportDefaults[chosen].framing;
  return kind;
}

void read_transport(const Setting& section, Scenario& scenario) {
  TransportSettings& transport = scenario.transport;
  const auto& key = keys::of<keys::Transport>();
  const TransportDefaults& usual = kTransportDefaults[static_cast<size_t>(transport.kind)];
  if (scenario.policy.uses_telemetry()) transport.trailer = kTelemetryTrailer;
  transport.ack_every = section.get(key.ack_every.up_to(usual.most_ack_every))
                            .value_or(scenario.policy.acts_on_acks() ? 1 : usual.ack_every);
  // TCP's is a socket buffer, which must hold a segment and has a largest scale.
  const bool is_tcp = transport.kind == TransportKind::tcp;
  transport.window =
      section.get(is_tcp ? key.window.from(transport.mtu * 2).up_to(1_GB) : key.window)
          .value_or(0_B);
  const std::optional<Time> timeout = section.get(key.timeout);
  transport.timeout = timeout ? *timeout : usual.timeout(scenario);
  transport.reduction_timeout =
      timeout ? *timeout : std::max(transport.timeout, lossless_timeout(scenario));
  transport.retries = section.get(key.retries);
}

}  // namespace weir::formats
