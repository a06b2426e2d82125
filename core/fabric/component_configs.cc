#include "weir/core/fabric/component_configs.h"

#include <algorithm>

#include "weir/core/topology/buffer_sizes.h"
#include "weir/core/topology/port_classes.h"

namespace weir {
namespace {

bool has_credits(const FabricConfig& fabric) {
  return fabric.transport.kind == TransportKind::infiniband;
}

AdmissionConfig configure_admission(const FabricConfig& fabric) {
  if (has_credits(fabric)) return {AdmissionKind::credits};
  if (fabric.transport.trims())
    return {AdmissionKind::trimming, fabric.transport.uec.control_priority};
  // Over this many frames the chance of a drop rises slowly enough that order counts for little.
  constexpr int64_t kJitterFrames = 16;
  if (!fabric.transport.nic.has_jitter) return {};
  return {.jitter = fabric.transport.largest_frame() * kJitterFrames};
}

}  // namespace

PortConfig configure_port(const FabricConfig& fabric, PortId port, uint64_t seed) {
  const bool carries_cells = fabric.switching.scheduled && fabric.topology.joins_switches(port);
  PortConfig config{
      port, fabric.topology.port(port).link,
      carries_cells ? fabric.switching.scheduled->cell_framing : fabric.transport.framing,
      PauseConfig{fabric.policy.pause_scope, fabric.switching.lanes_of(unpaused_priorities(
                                                 fabric.policy, fabric.topology, port))},
      seed};
  // Then each switch must put them back where it has them itself.
  if (std::ranges::any_of(fabric.policy.by_port, &PortException::is_of_cnps))
    config.cnp_priority = fabric.policy.cnp_priority_at(place_of(fabric.topology, port));
  if (has_credits(fabric)) {
    config.flow_control =
        CreditConfig{lane_buffer(fabric, port), lane_buffer(fabric, far_port(port)),
                     fabric.transport.largest_frame()};
  }
  return config;
}

LaneConfigs configure_lanes(const FabricConfig& fabric, PortId port) {
  const Rate rate = fabric.topology.port(port).link.rate;
  LaneConfigs lanes{};
  for (LaneConfig& lane : lanes) lane.thresholds.pfc_alpha = lane.limit.alpha = PfcSettings{}.alpha;
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    const TrafficClass here = class_at(fabric.policy, traffic_class, fabric.topology, port);
    const auto& [ecn, pfc, queue_limit] = here.tuning_at(rate);
    const BufferLimit limit{pfc.alpha, queue_limit.value_or(pfc.threshold.value_or(0_B)),
                            pfc.resume_gap.value_or(fabric.transport.largest_frame() * 3)};
    lanes[traffic_class.priority] = {
        initial_thresholds(fabric.policy, traffic_class, fabric.topology, port), limit,
        headroom_of(fabric, traffic_class, port), here.lossless};
    lanes[fabric.switching.second_lanes[traffic_class.priority]] = lanes[traffic_class.priority];
  }
  return lanes;
}

SchedulingRules configure_switch_scheduling(const FabricConfig& fabric) {
  SchedulingRules rules(fabric.policy);
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    const Priority second = fabric.switching.second_lanes[traffic_class.priority];
    if (traffic_class.strict) rules.strict |= mask_of(second);
    rules.cost_per_byte[second] = rules.cost_per_byte[traffic_class.priority];
  }
  // Each trimmed header brings its packet back, to be trimmed again. With enough senders those
  // alone would fill the link for ever.
  if (fabric.transport.trims()) rules.rationed = mask_of(fabric.transport.uec.control_priority);
  return rules;
}

SwitchConfig configure_switch(const FabricConfig& fabric, NodeId node, uint64_t seed) {
  const SwitchingSettings& switching = fabric.switching;
  PriorityMask marking = 0;
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    if (traffic_class.marks) marking |= mask_of(traffic_class.priority);
  }
  return {
      .node = node,
      .pool = shared_pool_size(fabric, node),
      .shared_headroom = fabric.memory_of(node).shared_headroom,
      .paused = switching.lanes_of(paused_priorities(fabric)),
      .marking = switching.lanes_of(marking),
      .scheduling = configure_switch_scheduling(fabric),
      .admission = configure_admission(fabric),
      .balancing = {switching.balancing, switching.flowlet_gap, fabric.transport.largest_frame()},
      .second_lanes = switching.second_lanes,
      .seed = seed};
}

PacerConfig configure_pacer(const FabricConfig& fabric, PortId nic) {
  PacerConfig config{SchedulingRules(fabric.policy)};
  std::optional<Rate> fed;
  if (fabric.calibration && fabric.calibration->nic_efficiency < 1)
    fed = fabric.topology.port(nic).link.rate.scaled(fabric.calibration->nic_efficiency);
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    if (!traffic_class.dcqcn.shorten_gaps) config.keeps_gaps |= mask_of(traffic_class.priority);
    const std::optional<Rate> most = traffic_class.max_rate;
    config.caps[traffic_class.priority] =
        most ? std::min(*most, fed.value_or(*most)) : fed.value_or(Rate());
  }
  return config;
}

std::optional<CnpConfig> configure_cnps(const FabricConfig& fabric, PortId nic) {
  const TransportSettings& transport = fabric.transport;
  const NicProfile& profile = transport.nic;
  if (profile == NicProfile{}) return std::nullopt;
  CnpConfig config{profile.cnp_limit, profile.defers_cnps, profile.cnp_on_loss};
  if (profile.has_jitter && profile.cnp_limit != CnpLimit::queue_pair) {
    const Rate rate = fabric.topology.port(nic).link.rate;
    config.jitter = transport.framing.duration(transport.largest_frame(), rate) * 2;
  }
  for (const TrafficClass& traffic_class : fabric.policy.classes) {
    if (traffic_class.sends_cnps()) config.notifying |= mask_of(traffic_class.priority);
    config.intervals[traffic_class.priority] =
        std::max(traffic_class.dcqcn.cnp_interval, profile.least_cnp_interval);
  }
  return config;
}

NicConfig configure_nic(const FabricConfig& fabric, PortId nic, uint64_t seed) {
  const Topology& topology = fabric.topology;
  // Credits that have been given cannot be taken back.
  const Bytes headroom = has_credits(fabric) ? lane_buffer(fabric, nic) * lane_count(fabric)
                                             : required_headroom(topology.port(nic).link.rate,
                                                                 topology.round_trip(nic),
                                                                 fabric.transport.largest_frame());
  NicConfig config{configure_port(fabric, nic, seed), configure_pacer(fabric, nic),
                   fabric.policy.lossless_priorities(), headroom};
  config.cnps = configure_cnps(fabric, nic);
  if (fabric.transport.kind == TransportKind::uec)
    config.ack_priority = fabric.transport.uec.control_priority;
  return config;
}

}  // namespace weir
