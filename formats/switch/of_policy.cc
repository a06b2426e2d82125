#include "weir/formats/switch/of_policy.h"

#include <algorithm>

#include "weir/core/topology/buffer_sizes.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr uint32_t kUsualRadix = 32;

const Node& nearest(const Node& from, std::span<const std::string_view> path) {
  if (path.empty()) return from;
  const auto child = std::ranges::find(from.children, path.front(), &Node::key);
  return child == from.children.end() ? from : nearest(*child, path.subspan(1));
}

const Node& node_of_class(const Document& document, ClassId id) {
  const Node& classes = nearest(document.tree, Words{"policy", "classes"});
  return classes.is(Node::Kind::list) ? *std::next(classes.children.begin(), id) : classes;
}

// The entry of `by_rate` comes first, if it has the key.
Location place_at_rate(const Document& document, ClassId id, Rate rate, const Words& path) {
  const Node& list = nearest(node_of_class(document, id), Words{"by_rate"});
  for (const Node& entry : list.children) {
    if (list.key != "by_rate" || parse_quantity<Rate>(nearest(entry, Words{"rate"}).text) != rate)
      continue;
    if (const Node& own = nearest(entry, path); &own != &entry) return own.where;
  }
  return location_of_class(document, id, path);
}

std::vector<SwitchSettings> switches_of_topology(const Document& document) {
  const Scenario& scenario = document.scenario;
  const Topology& topology = scenario.topology;
  std::set<std::map<std::pair<Rate, Time>, uint32_t>> seen;
  std::vector<SwitchSettings> switches;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    std::map<std::pair<Rate, Time>, uint32_t> counts;
    std::map<std::pair<Rate, Time>, PortId> examples;
    for (const PortId port : topology.node(node).ports) {
      const std::pair link(topology.port(port).link.rate, topology.round_trip(port));
      ++counts[link];
      examples.emplace(link, port);
    }
    if (!seen.insert(counts).second) continue;
    SwitchSettings& added = switches.emplace_back();
    added.pool = {shared_pool_size(scenario, node), location_of(document, {"topology", "buffer"})};
    for (const auto& [link, count] : counts) {
      PortSettings& port = added.ports.emplace_back(port_settings_of(document, link.first));
      port.name = topology.port_name(examples[link]);
      port.count = count;
      port.round_trip = link.second;
    }
  }
  return switches;
}

}  // namespace

Location location_of(const Document& document, const Words& path) {
  return nearest(document.tree, path).where;
}

Location location_of_class(const Document& document, ClassId id, const Words& path) {
  return nearest(node_of_class(document, id), path).where;
}

PortSettings port_settings_of(const Document& document, Rate rate) {
  const Policy& policy = document.scenario.policy;
  PortSettings port{.rate = rate,
                    .largest_frame = document.scenario.transport.largest_frame(),
                    .watchdog = {policy.watchdog, location_of(document, {"policy", "watchdog"})}};
  port.priority_of[policy.cnp_dscp] = {policy.cnp_priority,
                                       location_of(document, {"policy", "cnp", "priority"})};
  port.queues[policy.cnp_priority].strict = policy.cnp_is_strict;
  for (Priority priority = 0; priority < kPriorities; ++priority)
    port.queues[priority].queue = port.queues[priority].group = priority;
  for (ClassId id = 0; id < policy.class_count(); ++id) {
    const TrafficClass& traffic_class = policy.classes[id];
    port.priority_of[traffic_class.dscp] = {traffic_class.priority,
                                            location_of_class(document, id, {"dscp"})};
    QueueSettings& queue = port.queues[traffic_class.priority];
    const Thresholds thresholds = initial_thresholds(traffic_class, rate);
    queue.lossless = {traffic_class.lossless, location_of_class(document, id, {"lossless"})};
    queue.ecn.where = place_at_rate(document, id, rate, {"ecn", "kmin"});
    if (traffic_class.marks)
      queue.ecn.value = Marking{thresholds.kmin, thresholds.kmax, thresholds.pmax};
    queue.buffer = {traffic_class.tuning_at(rate).pfc,
                    place_at_rate(document, id, rate, {"pfc", "headroom"})};
    queue.is_ecn_left_to_weir = !traffic_class.tuning_at(rate).ecn.kmin ||
                                policy.controller.kind == ControllerKind::adaptive;
    queue.needs_marks = !traffic_class.acts_on_acks() || traffic_class.reacts_to_marks();
    queue.strict = queue.strict || traffic_class.strict;
  }
  return port;
}

std::vector<SwitchSettings> switch_settings_of(const Document& document, Flags& flags,
                                               Draft& notes) {
  if (document.has_topology()) return switches_of_topology(document);
  const std::optional<Rate> given = flags.rate();
  const std::optional<Time> cable = flags.cable();
  const std::optional<Field> radix = flags.optional("radix");
  const std::optional<Field> size = flags.optional("buffer");
  const Bytes buffer = size ? size->quantity(16_KB, kLargestBuffer) : Scenario().switch_buffer;
  const uint32_t ports = radix ? radix->count(2, 4096) : kUsualRadix;
  if (!size || !radix) {
    notes.assumed(fmt::format("a switch with {} and {} ports; --buffer and --radix say otherwise",
                              approximately(buffer), ports));
  }
  const Rate usual = given.value_or(LinkSpec().rate);
  std::set<Rate> rates{usual};
  for (const TrafficClass& traffic_class : document.scenario.policy.classes) {
    for (const auto& [rate, tuning] : traffic_class.tuning_by_rate)
      rates.insert(given.value_or(rate));
  }
  std::vector<SwitchSettings> switches;
  for (const Rate rate : rates) {
    PortSettings port = port_settings_of(document, rate);
    port.count = ports;
    if (cable) port.round_trip = *cable * 2;
    Bytes pool = buffer;
    for (const QueueSettings& queue : port.queues) {
      if (!queue.lossless.value) continue;
      const Bytes automatic =
          least_headroom(rate, port.round_trip.value_or(Time()), port.largest_frame);
      pool -= (queue.buffer.value.value_or(PfcSettings()).headroom.value_or(automatic) +
               kIngressReserve) *
              ports;
    }
    // What the policy has for any rate is not held to one that was only assumed.
    if (!given && rate == usual) port.rate.reset();
    switches.push_back({{port}, Placed<Bytes>{pool, location_of(document, {"policy", "classes"})}});
  }
  return switches;
}

}  // namespace weir::formats
