#include "weir/formats/switch/of_policy.h"

#include <algorithm>

#include "weir/core/topology/buffer_sizes.h"
#include "weir/core/topology/port_classes.h"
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

// Nothing unless `by_port` gives that part there.
std::optional<Location> place_of_exception(const Document& document, ClassId id,
                                           PortException::Part part, const PortPlace& place) {
  const Policy& policy = document.scenario.policy;
  const PortException* own = policy.exception_at(policy.classes[id].name, part, place);
  if (own == nullptr) return std::nullopt;
  const Node& list = nearest(document.tree, Words{"policy", "by_port"});
  return std::next(list.children.begin(), own - policy.by_port.data())->where;
}

// Ports with one of these have the same settings.
struct PortKind {
  Rate rate;
  Time round_trip;
  std::vector<size_t> exceptions{};

  auto operator<=>(const PortKind&) const = default;
};

PortKind kind_of_port(const Scenario& scenario, PortId port) {
  const Topology& topology = scenario.topology;
  PortKind kind{topology.port(port).link.rate, topology.round_trip(port)};
  for (size_t i = 0; i < scenario.policy.by_port.size(); ++i) {
    if (scenario.policy.by_port[i].covers(place_of(topology, port))) kind.exceptions.push_back(i);
  }
  return kind;
}

std::vector<SwitchSettings> switches_of_topology(const Document& document) {
  const Scenario& scenario = document.scenario;
  const Topology& topology = scenario.topology;
  std::set<std::pair<Bytes, std::map<PortKind, uint32_t>>> seen;
  std::vector<SwitchSettings> switches;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    std::map<PortKind, uint32_t> counts;
    std::map<PortKind, PortId> examples;
    for (const PortId port : topology.node(node).ports) {
      const PortKind link = kind_of_port(scenario, port);
      ++counts[link];
      examples.emplace(link, port);
    }
    if (!seen.emplace(scenario.memory_of(node).size, counts).second) continue;
    SwitchSettings& added = switches.emplace_back();
    added.pool = {shared_pool_size(scenario, node), location_of(document, {"topology", "buffer"})};
    for (const auto& [link, count] : counts) {
      PortSettings& port = added.ports.emplace_back(
          port_settings_of(document, link.rate, place_of(topology, examples[link])));
      port.name = topology.port_name(examples[link]);
      port.count = count;
      port.round_trip = link.round_trip;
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

PortSettings port_settings_of(const Document& document, Rate rate, const PortPlace& place) {
  const Policy& policy = document.scenario.policy;
  PortSettings port{.rate = rate,
                    .largest_frame = document.scenario.transport.largest_frame(),
                    .watchdog = {policy.watchdog, location_of(document, {"policy", "watchdog"})}};
  port.priority_of[policy.cnp_dscp] = {policy.cnp_priority_at(place),
                                       location_of(document, {"policy", "cnp", "priority"})};
  port.queues[policy.cnp_priority].strict = policy.cnp_is_strict;
  for (Priority priority = 0; priority < kPriorities; ++priority)
    port.queues[priority].queue = port.queues[priority].group = priority;
  for (ClassId id = 0; id < policy.class_count(); ++id) {
    using enum PortException::Part;
    const TrafficClass traffic_class = policy.variant_at(policy.classes[id], place);
    const auto where = [&](PortException::Part part, const Words& path) {
      return place_of_exception(document, id, part, place)
          .value_or(place_at_rate(document, id, rate, path));
    };
    port.priority_of[traffic_class.dscp] = {traffic_class.priority, where(priority, {"dscp"})};
    // One that is put in another priority leaves its own queue as it is.
    QueueSettings& queue = port.queues[policy.classes[id].priority];
    const Thresholds thresholds = initial_thresholds(traffic_class, rate);
    queue.lossless = {traffic_class.lossless, where(lossless, {"lossless"})};
    queue.ecn.where = where(ecn, {"ecn", "kmin"});
    if (traffic_class.marks)
      queue.ecn.value = Marking{thresholds.kmin, thresholds.kmax, thresholds.pmax};
    queue.buffer = {traffic_class.tuning_at(rate).pfc, where(pfc, {"pfc", "headroom"})};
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
  const Bytes buffer = size ? size->quantity(16_KB, kLargestBuffer) : SwitchMemory().size;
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
