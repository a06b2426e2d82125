#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "weir/formats/keys/topology.h"
#include "weir/formats/scenario/islands.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

// These end up in file names and in OVS.
std::vector<std::string> read_names(const Setting& list, size_t most,
                                    std::unordered_set<std::string>& taken) {
  std::vector<std::string> names;
  for (const Setting& item : list.items()) {
    const std::string& name = names.emplace_back(item.name());
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '-';
    };
    if (!std::ranges::all_of(name, is_plain) || name == "all" || name.front() == '-') {
      item.fail(in_quotes(name) +
                " will not do as a node's name; use letters, digits, '_' and '-'");
    }
    if (!taken.insert(name).second) item.fail(in_quotes(name) + " names two nodes; rename one");
  }
  if (names.empty() || names.size() > most)
    list.fail(fmt::format("this takes 1 to {} names", most));
  return names;
}

void read_link(const Setting& item, LinkSpec link, std::unordered_set<std::string>& taken,
               Topology& topology) {
  Setting named = item;
  if (item.is(Node::Kind::mapping)) {
    const auto& key = item.allow<keys::CustomLink>();
    named = item.at(key.link);
    item.update(key.rate, link.rate);
    item.update(key.delay, link.delay);
  }
  const std::vector<Setting> ends = named.items();
  if (ends.size() != 2) named.fail("a link has two ends; write it like [h0, sw0]");
  const LinkEnd a = read_link_end(ends[0], topology);
  const LinkEnd b = read_link_end(ends[1], topology);
  if (a.node == b.node || (topology.is_host(a.node) && topology.is_host(b.node))) {
    named.fail("a link joins a switch to a host or to another switch; change one end");
  }
  topology.connect(a.node, b.node, link);
  for (const LinkEnd& end : {a, b}) {
    if (end.port.empty()) continue;
    const PortId port = topology.node(end.node).ports.back();
    topology.label_port(port, end.port);
    if (!taken.insert(topology.port_name(port)).second)
      named.fail(topology.port_name(port) + " has two links; give each a port of its own");
  }
}

// Hosts do not forward, so the switches must hang together by themselves.
void check_connected(const Setting& links, Topology& topology) {
  const Islands islands(topology);
  if (islands.are_planes()) {
    const std::vector<PortId>& nics = topology.node(0).ports;
    const auto is_apart = [&](PortId nic) {
      return islands.of_nic(nic) != islands.of_nic(nics.front());
    };
    topology.set_layout({.has_planes = std::ranges::any_of(nics, is_apart)});
    return;
  }
  const NodeId first_switch = topology.host_count();
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const std::string& name = topology.node(node).name;
    if (topology.node(node).ports.empty()) links.fail(name + " has no link; add one, or remove it");
    if (node > first_switch && islands.of(node) != islands.of(first_switch)) {
      links.fail(fmt::format("no path of switches leads from {} to {}; add a link",
                             topology.node(first_switch).name, name));
    }
  }
}

// Before any host has several GPUs, so that a rank is a host.
std::vector<uint32_t> count_gpus(const Setting& section, const Topology& topology) {
  std::vector<uint32_t> counts(topology.host_count());
  const auto give = [&](NodeId host, const Setting& count) {
    const NodeInfo& node = topology.node(host);
    if (counts[host] != 0) count.fail(node.name + " is listed twice; remove one");
    counts[host] = keys::kGpusInHost.read(count);
    if (node.ports.size() % counts[host] == 0) return;
    count.fail(fmt::format("the GPUs of {0} share its {1} NICs evenly; use a divisor of {1}",
                           node.name, node.ports.size()));
  };
  const std::optional<Setting> given = section.optional(keys::of<keys::Custom>().gpus_per_host);
  if (given && given->is(Node::Kind::mapping)) {
    for (const auto& [hosts, count] : given->entries()) {
      const auto [first, last] = read_rank_range(count, hosts, topology);
      for (NodeId host = first; host <= last; ++host) give(host, count);
    }
  }
  for (NodeId host = 0; host < counts.size(); ++host) {
    if (given && !given->is(Node::Kind::mapping)) give(host, *given);
    if (counts[host] == 0) counts[host] = static_cast<uint32_t>(topology.node(host).ports.size());
  }
  return counts;
}

void add_gpus(const Setting& section, const Setting& domain, Topology& topology) {
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    if (topology.node(host).ports.size() <= kMostNics) continue;
    domain.fail(fmt::format("{} has too many NICs for this; give each host up to {} links",
                            topology.node(host).name, kMostNics));
  }
  std::map<uint32_t, std::shared_ptr<const GpuWiring>> by_count;
  GpuWirings wirings;
  wirings.reserve(topology.host_count());
  for (const uint32_t count : count_gpus(section, topology)) {
    if (!by_count.contains(count)) by_count[count] = std::make_shared<GpuWiring>(count, LinkSpec());
    wirings.push_back(by_count[count]);
  }
  topology.set_gpus(std::move(wirings));
  if (!topology.has_fast_domain())
    domain.fail(fmt::format("this joins GPUs that each have a NIC; give a host 2 to {} of both",
                            kMostNics));
}

}  // namespace

Topology read_custom_topology(const Setting& section, LinkSpec link) {
  std::unordered_set<std::string> taken;
  const auto& key = keys::of<keys::Custom>();
  const Setting hosts = section.at(key.hosts);
  Topology topology = hosts.is(Node::Kind::list) ? Topology(read_names(hosts, kMostHosts, taken))
                                                 : Topology(keys::kCustomHosts.read(hosts));
  for (NodeId host = 0; host < topology.host_count(); ++host)
    taken.insert(topology.node(host).name);
  for (std::string& name : read_names(section.at(key.switches), kMostSwitches, taken)) {
    topology.add_switch(std::move(name));
  }
  const Setting links = section.at(key.links);
  const std::vector<Setting> items = links.items();
  if (items.size() > kMostLinks)
    links.fail(fmt::format("the limit is {} links; remove some", kMostLinks));
  for (const Setting& item : items) read_link(item, link, taken, topology);
  check_connected(links, topology);
  if (const auto domain = section.optional(key.fast_domain)) {
    add_gpus(section, *domain, topology);
  } else if (const auto gpus = section.optional(key.gpus_per_host)) {
    gpus->fail("nothing joins these GPUs; add `fast_domain: {}`, or remove this");
  }
  if (topology.rank_count() < 2) hosts.fail("this fabric has one host; give it at least two");
  return topology;
}

}  // namespace weir::formats
