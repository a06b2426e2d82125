#include "weir/formats/stress.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <map>
#include <set>

#include "weir/core/results/figure_name.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/formats/scenario/parts.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr size_t kIncastSenders = 16;
constexpr Bytes kIncastSize = 4_MB;

enum class Stress : uint8_t { incast, slow_receiver, link_down, all };

class Stressor {
 public:
  explicit Stressor(const LoadedScenario& loaded)
      : scenario_(loaded.scenario),
        topology_(scenario_.topology),
        root_(parse_scenario_file(loaded.resolved, "the scenario")),
        hosts_(hosts_of_job(scenario_)) {}

  void add(Stress kind, const std::optional<Field>& place, bool is_asked_for) {
    if (kind == Stress::incast) add_incast(place ? read_host(*place, topology_) : hosts_.front());
    if (kind == Stress::slow_receiver)
      add_slow_receiver(place ? read_host(*place, topology_) : hosts_.back());
    if (kind != Stress::link_down) return;
    if (const std::optional<PortId> port = place ? find_port(*place) : find_spare_uplink())
      return add_link_down(*port);
    if (is_asked_for)
      argument_.fail(
          "no leaf of the job has a second uplink; name the link, as in link-down=leaf0-spine0");
  }

  StressedScenario finish() {
    const std::string last = added_.back();
    added_.pop_back();
    return {parse_scenario(emit_yaml(root_), "the scenario under --stress"),
            added_.empty() ? last : fmt::format("{} and {}", fmt::join(added_, ", "), last)};
  }

 private:
  static std::vector<NodeId> hosts_of_job(const Scenario& scenario) {
    const TrafficPlan plan(scenario);
    std::set<NodeId> hosts;
    for (const QueuePairSpec& each : plan.queue_pairs) {
      if (!each.within_host) hosts.insert(scenario.topology.port(each.nic).node);
    }
    if (hosts.empty()) hosts = {0, scenario.topology.host_count() - 1};
    return {hosts.begin(), hosts.end()};
  }

  void append(std::string_view list, const std::string& yaml) {
    Node& items = root_.child(list);
    items.kind = Node::Kind::list;
    items.children.push_back(parse_yaml(yaml, argument_));
  }

  // The senders are spread over the fabric, and the job's own time is what counts.
  void add_incast(NodeId receiver) {
    std::vector<RankId> others;
    for (RankId rank = 0; rank < topology_.rank_count(); ++rank) {
      if (topology_.host_of(rank) != receiver) others.push_back(rank);
    }
    if (others.empty()) argument_.fail("an incast needs a second host; add one");
    std::vector<std::string> senders(std::min(kIncastSenders, others.size()));
    for (size_t i = 0; i < senders.size(); ++i)
      senders[i] = quoted_yaml(topology_.rank_name(others[i * others.size() / senders.size()]));
    const std::string& name = topology_.node(receiver).name;
    const WorkloadSpec& job = scenario_.workloads.front();
    append("workloads",
           fmt::format("{{name: {}, kind: incast, class: {}, receiver: {}, senders: "
                       "[{}], size: {}}}",
                       kAddedIncast, quoted_yaml(scenario_.policy.classes[job.traffic_class].name),
                       quoted_yaml(name), fmt::join(senders, ", "), to_string(kIncastSize)));
    if (scenario_.goal == Scenario().goal && scenario_.workloads.size() == 1)
      root_.child("minimise")
          .replace_with(
              parse_yaml(quoted_yaml("workloads[].completion_us"_figure.of(job.name)), argument_));
    added_.push_back(fmt::format("an incast of {} to {}", senders.size(), name));
  }

  void add_slow_receiver(NodeId host) {
    const std::string& name = topology_.node(host).name;
    append("faults",
           fmt::format("{{kind: slow-receiver, host: {}, drain: 25%}}", quoted_yaml(name)));
    added_.push_back("a slow " + name);
  }

  PortId find_port(const Field& name) const {
    for (PortId port = 0; port < topology_.port_count(); ++port) {
      if (name.text().starts_with(topology_.owner_name(port)) &&
          (topology_.port_name(port) == name.text() ||
           topology_.owner_name(port) + '-' + topology_.owner_name(far_port(port)) == name.text()))
        return port;
    }
    name.fail(fmt::format("there is no such port; name one as the results do, such as {}",
                          topology_.port_name(topology_.port_count() - 1)));
  }

  // One without which the job's first leaf still has a way up. A link without a name fails with all
  // that run beside it.
  std::optional<PortId> find_spare_uplink() const {
    std::vector<PortId> uplinks;
    for (const PortId port :
         topology_.node(topology_.neighbour(topology_.node(hosts_.front()).ports.front())).ports) {
      if (topology_.joins_switches(port)) uplinks.push_back(port);
    }
    const bool has_spare = std::ranges::any_of(uplinks, [&](PortId other) {
      return topology_.port_label(uplinks.front()).empty()
                 ? topology_.neighbour(other) != topology_.neighbour(uplinks.front())
                 : other != uplinks.front();
    });
    return has_spare ? std::optional(uplinks.front()) : std::nullopt;
  }

  void add_link_down(PortId port) {
    const std::string near =
        topology_.port_label(port).empty() ? topology_.owner_name(port) : topology_.port_name(port);
    append("faults", fmt::format("{{kind: link-down, link: [{}, {}]}}", quoted_yaml(near),
                                 quoted_yaml(topology_.owner_name(far_port(port)))));
    added_.push_back("the loss of " + topology_.port_name(port));
  }

  const Scenario& scenario_;
  const Topology& topology_;
  Node root_;
  std::vector<NodeId> hosts_;
  Location argument_ = Location::of_argument("--stress");
  std::vector<std::string> added_;
};

}  // namespace

StressedScenario with_stress(const LoadedScenario& loaded, std::span<const std::string> requests) {
  const Location argument = Location::of_argument("--stress");
  std::map<Stress, Node> places;
  std::vector<std::string> items;
  boost::split(items, fmt::to_string(fmt::join(requests, ",")), boost::is_any_of(","));
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    Node word{.kind = Node::Kind::scalar,
              .where = argument,
              .text = boost::trim_copy(item.substr(0, equals))};
    const auto kind = static_cast<Stress>(
        Field(word, "").choice({"incast", "slow-receiver", "link-down", "all"}));
    Node place{.where = argument};
    if (equals != std::string::npos)
      place = {.kind = Node::Kind::scalar, .where = argument, .text = item.substr(equals + 1)};
    if (!places.emplace(kind, place).second || (kind == Stress::all && equals != std::string::npos))
      argument.fail("name each kind once, as in --stress all or --stress incast=h0,link-down");
  }
  Stressor stressor(loaded);
  for (const Stress kind : {Stress::incast, Stress::slow_receiver, Stress::link_down}) {
    const auto own = places.find(kind);
    const bool is_named = own != places.end();
    if (!is_named && !places.contains(Stress::all)) continue;
    stressor.add(kind,
                 is_named && own->second.is(Node::Kind::scalar)
                     ? std::optional(Field(own->second, ""))
                     : std::nullopt,
                 is_named);
  }
  return stressor.finish();
}

}  // namespace weir::formats
