#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

// Congestion must not be taken for loss. Under PFC a packet can wait behind every buffer of the
// fabric, or in a storm until the watchdog acts. Real NICs are set to about a second.
Time automatic_timeout(const Scenario& scenario) {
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

}  // namespace

void read_transport(const Field& section, Scenario& scenario) {
  section.allow_keys({"ack_every", "window", "timeout", "retries"});
  TransportSettings& transport = scenario.transport;
  transport.ack_every =
      section.with_default("ack_every", std::to_string(transport.ack_every)).count(1, 4096);
  if (const Field window = section.with_default("window", "none"); !window.is_word("none")) {
    transport.window = window.quantity(1_B, kLargestBuffer);
  }
  const Field timeout = section.with_default("timeout", "auto");
  transport.timeout =
      timeout.is_word("auto") ? automatic_timeout(scenario) : timeout.quantity(1_us, 10_s);
  transport.retries =
      section.with_default("retries", std::to_string(transport.retries)).count(0, 100);
}

}  // namespace weir::formats
