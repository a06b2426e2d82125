#include "weir/core/scenario/sender_setup.h"

#include <cmath>

namespace weir {
namespace {

static_assert(kTelemetryTrailer == Bytes(sizeof(weir_trailer)));

uint64_t fixed_point(double value) { return static_cast<uint64_t>(std::llround(value * WEIR_ONE)); }
uint64_t bits_a_second(Rate rate) { return static_cast<uint64_t>(rate.count()); }

weir_timely_params params_of(const TimelySettings& timely, Rate link_rate) {
  return {.t_low_ns = to_ns(timely.t_low),
          .t_high_ns = to_ns(timely.t_high),
          .min_rtt_ns = to_ns(timely.min_rtt),
          .alpha = fixed_point(timely.alpha),
          .beta = fixed_point(timely.beta),
          .additive_step_bps = bits_a_second(timely.additive_step.value_or(link_rate / 1000)),
          .min_rate_bps = bits_a_second(timely.min_rate)};
}

weir_swift_params params_of(const SwiftSettings& swift) {
  const double at_most = 1 / std::sqrt(swift.scaling_max_window);
  const double alpha_ns = static_cast<double>(to_ns(swift.scaling_range)) /
                          (1 / std::sqrt(swift.scaling_min_window) - at_most);
  return {.base_target_ns = to_ns(swift.base_target),
          .per_hop_ns = to_ns(swift.per_hop),
          .scaling_range_ns = to_ns(swift.scaling_range),
          .scaling_alpha_ns = static_cast<uint64_t>(alpha_ns),
          .scaling_beta_ns = static_cast<uint64_t>(alpha_ns * at_most),
          .additive_step = fixed_point(swift.additive_step),
          .beta = fixed_point(swift.beta),
          .max_decrease = fixed_point(swift.max_decrease),
          .min_window = fixed_point(swift.min_window),
          .max_window = fixed_point(swift.max_window)};
}

weir_hpcc_params params_of(const HpccSettings& hpcc, Rate link_rate) {
  return {.target = fixed_point(hpcc.target),
          .max_stage = hpcc.max_stage,
          .additive_step_bps = bits_a_second(hpcc.additive_step.value_or(link_rate / 2500)),
          .min_rate_bps = bits_a_second(hpcc.min_rate)};
}

}  // namespace

SenderSetups::Trip SenderSetups::trip(PortId from, PortId to, uint16_t udp_source_port,
                                      Bytes frame) {
  const Path path = routing_.path(from, to, path_hash(from, to, udp_source_port));
  Trip trip{.time = Time(), .switches = path.size() - 1};
  for (const PortId port : path) {
    const LinkSpec& link = scenario_.topology.port(port).link;
    trip.time += link.delay + scenario_.transport.framing.duration(frame, link.rate);
  }
  return trip;
}

weir_sender_setup SenderSetups::of(const QueuePairSpec& spec) {
  const TrafficClass& own = scenario_.policy.classes[spec.traffic_class];
  if (!own.acts_on_acks() || spec.within_host) return {};
  const TransportSettings& transport = scenario_.transport;
  const Rate link_rate = scenario_.topology.port(spec.nic).link.rate;
  const Bytes trailer = own.uses_telemetry() ? kTelemetryTrailer : 0_B;
  const Bytes mtu = transport.mtu_of(spec);
  const Bytes frame = transport.framing.data_frame(mtu, false) + trailer;
  const Trip out = trip(spec.nic, spec.peer_nic, spec.udp_source_port, frame);
  const Trip back =
      trip(spec.peer_nic, spec.nic, spec.udp_source_port, transport.framing.ack + trailer);
  weir_sender_setup setup{
      .algorithm = WEIR_OWN_ALGORITHM,
      .has_telemetry = own.uses_telemetry() ? 1U : 0U,
      .line_rate_bps = rate_control_params(own, link_rate).line_rate_bps,
      .base_rtt_ns = std::max<uint64_t>(1, to_ns(out.time + back.time)),
      .payload_bytes = static_cast<uint32_t>(mtu.count()),
      .wire_bytes = static_cast<uint32_t>((frame + transport.framing.gap).count()),
      .switches = out.switches,
      .params = {}};
  if (own.cc == RateControl::timely) {
    setup.algorithm = WEIR_TIMELY;
    setup.params.timely = params_of(own.timely, link_rate);
  } else if (own.cc == RateControl::swift) {
    setup.algorithm = WEIR_SWIFT;
    setup.params.swift = params_of(own.swift);
  } else if (own.cc == RateControl::hpcc) {
    setup.algorithm = WEIR_HPCC;
    setup.params.hpcc = params_of(own.hpcc, link_rate);
  }
  return setup;
}

}  // namespace weir
