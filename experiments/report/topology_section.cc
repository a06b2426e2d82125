#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "weir/experiments/report/run_sections.h"
#include "weir/experiments/report/topology_boxes.h"
#include "weir/experiments/wording.h"

namespace weir::experiments::report {
namespace {

// Of one port, or the worst of all that lead from one box to another.
struct PortLoad {
  double utilisation = 0;
  double pause_share = 0;
  double peak_bytes = 0;
  double drops = 0;
  bool is_in_incident = false;
  size_t links = 0;

  void add(const PortLoad& port) {
    utilisation = std::max(utilisation, port.utilisation);
    pause_share = std::max(pause_share, port.pause_share);
    peak_bytes = std::max(peak_bytes, port.peak_bytes);
    drops += port.drops;
    is_in_incident |= port.is_in_incident;
    ++links;
  }
  auto gravity() const { return std::tie(drops, pause_share, peak_bytes, utilisation); }
};

std::vector<PortLoad> loads_of(const Topology& topology, const formats::Table& ports) {
  std::unordered_map<std::string, PortLoad> by_name;
  for (const formats::Table::Row& row : ports.rows())
    by_name[row.text("port")] = {row.number("utilisation"), row.number("pause_share"),
                                 row.number("queue_peak_bytes"), row.number("drops")};
  std::vector<PortLoad> loads(topology.port_count());
  for (PortId port = 0; port < topology.port_count(); ++port) {
    if (const auto found = by_name.find(topology.port_name(port)); found != by_name.end())
      loads[port] = found->second;
  }
  return loads;
}

struct IncidentRoles {
  std::optional<NodeId> culprit;
  std::set<NodeId> victims;
};

// Also marks the ports that it paused, where its victims were held up.
IncidentRoles mark_incident(const IncidentStory& incident, const Topology& topology,
                            std::vector<PortLoad>& loads) {
  IncidentRoles roles;
  for (const std::string& gpu : incident.victims) {
    if (const auto host = topology.find_node(gpu.substr(0, gpu.rfind('.'))))
      roles.victims.insert(*host);
    if (const auto host = topology.find_node(gpu)) roles.victims.insert(*host);
  }
  std::set<std::string_view> paused;
  for (const IncidentStory::Pause& pause : incident.pauses) paused.insert(pause.port);
  for (PortId port = 0; port < topology.port_count(); ++port) {
    const std::string name = topology.port_name(port);
    const bool is_root = name == incident.port;
    const NodeId next = topology.neighbour(port);
    // A run keeps no paths, but a victim with one link has no other way.
    const bool ends_a_victims_path =
        roles.victims.contains(next) && topology.node(next).ports.size() == 1;
    loads[port].is_in_incident =
        paused.contains(name) || ends_a_victims_path || (is_root && incident.is_caused_by_peer);
    if (is_root) roles.culprit = incident.is_caused_by_peer ? next : topology.port(port).node;
  }
  return roles;
}

// What the boxes of a large fabric hide.
Json worst_ports(const Topology& topology, const std::vector<PortLoad>& loads) {
  constexpr size_t kMostPorts = 10;
  std::vector<PortId> ports(loads.size());
  std::iota(ports.begin(), ports.end(), 0);
  std::erase_if(ports, [&](PortId port) { return loads[port].gravity() == PortLoad().gravity(); });
  std::ranges::stable_sort(ports, std::greater<>(),
                           [&](PortId port) { return loads[port].gravity(); });
  Rows rows{{"port", "drops", "paused (%)", "peak queue (KB)", "load (%)"}};
  for (const PortId port : std::span(ports).first(std::min(ports.size(), kMostPorts))) {
    const PortLoad& load = loads[port];
    rows.push_back({topology.port_name(port), fmt::format("{:.0f}", load.drops),
                    fmt::format("{:.1f}", 100 * load.pause_share),
                    fmt::format("{:.0f}", load.peak_bytes / 1000),
                    fmt::format("{:.1f}", 100 * load.utilisation)});
  }
  return table("The worst ports", rows, {0});
}

Blocks draw_topology(const ShownRun& run) {
  const std::optional<formats::Table> ports = run.table(formats::kPortsFile);
  if (!ports) return {};
  const Topology& topology = run.scenario.topology;
  std::vector<PortLoad> loads = loads_of(topology, *ports);
  const std::vector<IncidentStory>& incidents = run.incidents;
  const IncidentRoles roles =
      incidents.empty() ? IncidentRoles() : mark_incident(incidents.front(), topology, loads);
  const TopologyBoxes layout(topology,
                             roles.culprit ? std::set{*roles.culprit} : std::set<NodeId>());

  Json block{{"type", "topology"},
             {"title", "Topology, " + run.name},
             {"ports", Json::array()},
             {"caption", fmt::format("From the top: {}.", fmt::join(layout.tiers, ", "))}};
  for (const TopologyBoxes::Box& box : layout.boxes)
    block["nodes"].push_back({box.name, box.tier, box.nodes, ""});
  for (const NodeId victim : roles.victims) block["nodes"][layout.box_of[victim]].back() = "victim";
  if (roles.culprit) block["nodes"][layout.box_of[*roles.culprit]].back() = "culprit";
  std::map<std::pair<size_t, size_t>, PortLoad> bundles;
  for (PortId port = 0; port < topology.port_count(); ++port)
    bundles[{layout.box_of[topology.port(port).node], layout.box_of[topology.neighbour(port)]}].add(
        loads[port]);
  for (const auto& [ends, load] : bundles) {
    block["ports"].push_back({ends.first, ends.second, load.links, trimmed(load.utilisation),
                              trimmed(load.pause_share), std::llround(load.peak_bytes),
                              std::llround(load.drops), load.is_in_incident ? 1 : 0});
  }
  if (!layout.has_groups()) return {block};
  return {block,
          paragraph(fmt::format("The fabric has {}, so a box stands for several nodes, and a line "
                                "for the worst of the links between two boxes. "
                                "These single ports had the most drops, pauses and queue:",
                                counted(topology.port_count() / 2, "link"))),
          worst_ports(topology, loads)};
}

}  // namespace

Json topology_section(const ShownRuns& shown) {
  Choice runs("Run");
  for (const ShownRun& run : shown.runs) runs.add(run.name, draw_topology(run));
  return section(
      "Topology",
      "Each half of a link shows what the node at that end sent over it, during the whole run.",
      {runs.json()});
}

}  // namespace weir::experiments::report
