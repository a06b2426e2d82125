#include "weir/formats/import/wiring.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "weir/core/topology/shapes.h"
#include "weir/formats/keys/topology.h"

namespace weir::formats {
namespace {

// Switches by their distance from the hosts, and in their own order within that.
std::vector<std::vector<NodeId>> tiers_of(const Topology& topology) {
  std::vector<std::vector<NodeId>> tiers(1);
  std::vector<bool> seen(topology.node_count());
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    tiers[0].push_back(host);
    seen[host] = true;
  }
  while (!tiers.back().empty()) {
    std::vector<NodeId> above;
    for (const NodeId node : tiers.back()) {
      for (const PortId port : topology.node(node).ports) {
        if (!seen[topology.neighbour(port)]) above.push_back(topology.neighbour(port));
        seen[topology.neighbour(port)] = true;
      }
    }
    std::ranges::sort(above);
    tiers.push_back(std::move(above));
  }
  return {tiers.begin() + 1, tiers.end() - 1};
}

// A standard fabric that may be the same as the one in hand.
struct Guess {
  Topology topology;
  std::string keys;
};

class Guesser {
 public:
  explicit Guesser(const Topology& topology) : topology_(topology), tiers_(tiers_of(topology)) {
    for (const std::vector<NodeId>& tier : tiers_)
      order_.insert(order_.end(), tier.begin(), tier.end());
  }

  std::optional<Guess> guess() const {
    const uint32_t gpus = topology_.ranks().most();
    if (!topology_.ranks().is_even()) return std::nullopt;
    if (topology_.host_count() < 2 || (gpus > 1 && gpus != topology_.node(0).ports.size()))
      return std::nullopt;
    if (order_.size() != topology_.switch_count() || tiers_.empty() || tiers_.size() > 3)
      return std::nullopt;
    const LinkSpec link = topology_.port(topology_.node(0).ports.front()).link;
    if (tiers_.size() == 1) {
      return Guess{make_star(topology_.host_count(), link),
                   fmt::format("star\n  hosts: {}", topology_.host_count())};
    }
    const auto nics = static_cast<uint32_t>(topology_.node(0).ports.size());
    const LeafSpineShape shape{
        size_of(0), size_of(1),         topology_.host_count() * nics / size_of(0),
        link,       uplink_of(0, link), nics};
    if (shape.leaves % nics != 0 || shape.hosts_per_leaf == 0) return std::nullopt;
    return tiers_.size() == 2 ? leaf_spine(shape) : fat_tree(shape);
  }

  // The place of each switch in a guess, after the hosts.
  const std::vector<NodeId>& order() const { return order_; }

 private:
  uint32_t size_of(size_t tier) const { return static_cast<uint32_t>(tiers_[tier].size()); }

  LinkSpec uplink_of(size_t tier, LinkSpec host_link) const {
    const std::vector<PortId>& ports = topology_.node(tiers_[tier + 1].front()).ports;
    const auto down = std::ranges::find_if(ports, [&](PortId port) {
      return std::ranges::binary_search(tiers_[tier], topology_.neighbour(port));
    });
    return {topology_.port(*down).link.rate, host_link.delay};
  }

  bool has_links(uint64_t count) const { return 2 * count == topology_.port_count(); }

  static std::string rate_key(std::string_view key, const LinkSpec& link, const LinkSpec& usual) {
    return link.rate == usual.rate ? "" : fmt::format("\n  {}: {}", key, to_string(link.rate));
  }

  std::optional<Guess> leaf_spine(const LeafSpineShape& shape) const {
    if (!has_links(uint64_t{shape.leaves} * (shape.hosts_per_leaf + shape.spines)))
      return std::nullopt;
    std::string keys = topology_.has_fast_domain()
                           ? fmt::format("rail-optimised\n  hosts: {}\n  rails: {}",
                                         topology_.host_count(), shape.nics_per_host)
                           : fmt::format("leaf-spine\n  leaves: {}", shape.leaves);
    if (shape.nics_per_host > topology_.ranks().most())
      keys += fmt::format("\n  nics_per_host: {}", shape.nics_per_host);
    return Guess{
        make_leaf_spine(shape),
        fmt::format("{}\n  spines: {}\n  hosts_per_leaf: {}{}", keys, shape.spines,
                    shape.hosts_per_leaf, rate_key("uplink_rate", shape.uplink, shape.host_link))};
  }

  std::optional<Guess> fat_tree(LeafSpineShape pod) const {
    const size_t leaf_ports = topology_.node(tiers_[0].front()).ports.size();
    if (pod.nics_per_host > 1 || leaf_ports <= pod.hosts_per_leaf) return std::nullopt;
    pod.spines = static_cast<uint32_t>(leaf_ports - pod.hosts_per_leaf);
    const uint32_t pods = size_of(1) / pod.spines;
    if (pods == 0 || size_of(2) % pod.spines != 0) return std::nullopt;
    pod.leaves /= pods;
    const FatTreeShape shape{pods, pod, size_of(2), uplink_of(1, pod.host_link)};
    if (!has_links(pods * (uint64_t{pod.leaves} * leaf_ports + shape.cores))) return std::nullopt;
    return Guess{make_fat_tree(shape),
                 fmt::format("fat-tree\n  pods: {}\n  leaves_per_pod: {}\n  spines_per_pod: {}\n"
                             "  cores: {}\n  hosts_per_leaf: {}{}{}",
                             pods, pod.leaves, pod.spines, shape.cores, pod.hosts_per_leaf,
                             rate_key("uplink_rate", pod.uplink, pod.host_link),
                             rate_key("core_rate", shape.core_link, pod.uplink))};
  }

  const Topology& topology_;
  std::vector<std::vector<NodeId>> tiers_;
  std::vector<NodeId> order_;
};

// With its switches in this order and under the names that `named` has in those places.
Topology rearranged(const Topology& topology, const std::vector<NodeId>& order,
                    const Topology& named) {
  std::vector<std::string> names(topology.node_count());
  for (size_t i = 0; i < order.size(); ++i)
    names[order[i]] = named.node(static_cast<NodeId>(named.host_count() + i)).name;
  Topology out(topology.host_count());
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
    out.add_switch(names[node]);
  for (PortId port = 0; port < topology.port_count(); port += 2)
    out.connect(topology.port(port).node, topology.neighbour(port), topology.port(port).link);
  return out;
}

// A NIC's place among its host's matters, since it is the rail.
auto sorted_ends(const Topology& topology) {
  std::vector<std::tuple<std::string, std::string, uint32_t, Rate, Time>> ends;
  for (PortId port = 0; port < topology.port_count(); ++port) {
    const PortInfo& info = topology.port(port);
    ends.emplace_back(topology.owner_name(port), topology.owner_name(far_port(port)),
                      topology.is_nic(port) ? info.index : 0, info.link.rate, info.link.delay);
  }
  std::ranges::sort(ends);
  return ends;
}

bool has_numbered_hosts(const Topology& topology) {
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    if (topology.node(host).name != fmt::format("h{}", host)) return false;
  }
  return true;
}

std::string names_of(const Topology& topology, NodeId first, NodeId end) {
  std::vector<std::string> names;
  for (NodeId node = first; node < end; ++node) names.push_back(topology.node(node).name);
  return list_text(names, 4);
}

// A label has nothing that needs quotes.
std::string name_of_end(const Topology& topology, PortId port) {
  return topology.port_label(port).empty() ? quoted_yaml(topology.owner_name(port))
                                           : topology.port_name(port);
}

// As "[0, 1]", or as a mapping if it differs from the usual.
std::string link_text(const std::string& ends, LinkSpec link, LinkSpec usual) {
  std::string differences;
  if (link.rate != usual.rate) differences += ", rate: " + to_string(link.rate);
  if (link.delay != usual.delay) differences += ", delay: " + to_string(link.delay);
  return differences.empty() ? ends : fmt::format("{{link: {}{}}}", ends, differences);
}

void write_gpu_counts(const Topology& topology, Draft& out) {
  const HostRanks& ranks = topology.ranks();
  if (ranks.is_even()) return out.line("  gpus_per_host: {}", ranks.most());
  out.line("  gpus_per_host:");
  for (NodeId host = 0; host < topology.host_count(); ++host)
    out.line("    {}: {}", quoted_yaml(topology.node(host).name), ranks.count_of(host));
}

// `links` is empty for a switch.
struct DomainText {
  std::string speed;
  std::string links;
  auto operator<=>(const DomainText&) const = default;
};

DomainText text_of_wiring(const GpuWiring& wiring) {
  const std::vector<NvLink>& links = wiring.links();
  const LinkSpec usual = links.empty() ? wiring.between(0, 1) : links.front().spec;
  DomainText text{fmt::format("rate: {}, delay: {}", to_string(usual.rate), to_string(usual.delay)),
                  ""};
  if (links.empty()) return text;
  const auto end_text = [](uint32_t end) {
    return end == kNvSwitch ? std::string(keys::kNvSwitchName) : std::to_string(end);
  };
  const size_t gpus = wiring.gpu_count();
  bool is_mesh = links.size() == gpus * (gpus - 1) / 2;
  std::vector<std::string> items;
  items.reserve(links.size());
  for (const NvLink& link : links) {
    items.push_back(
        link_text(fmt::format("[{}, {}]", end_text(link.a), end_text(link.b)), link.spec, usual));
    is_mesh &= items.back().starts_with('[') && std::max(link.a, link.b) != kNvSwitch;
  }
  text.links = is_mesh ? "mesh" : fmt::format("[{}]", fmt::join(items, ", "));
  return text;
}

void write_fast_domain(const Topology& topology, Draft& out) {
  std::map<DomainText, std::vector<std::string>> kinds;  // the hosts of each
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    if (topology.ranks().count_of(host) > 1)
      kinds[text_of_wiring(topology.gpu_wiring(host))].push_back(
          quoted_yaml(topology.node(host).name));
  }
  const DomainText& usual = std::ranges::max_element(kinds, {}, [](const auto& kind) {
                              return kind.second.size();
                            })->first;
  std::string text = usual.speed + (usual.links.empty() ? "" : ", links: " + usual.links);
  std::vector<std::string> others;
  for (const auto& [own, hosts] : kinds) {
    if (own == usual) continue;
    others.push_back(fmt::format("{{hosts: [{}], {}, links: {}}}", fmt::join(hosts, ", "),
                                 own.speed, own.links.empty() ? keys::kNvSwitchName : own.links));
  }
  if (!others.empty()) text += fmt::format(", by_host: [\n    {}]", fmt::join(others, ",\n    "));
  out.line("  fast_domain: {{{}}}", text);
}

void write_custom(const Topology& topology, LinkSpec usual, Draft& out) {
  out.line("  hosts: {}", has_numbered_hosts(topology)
                              ? std::to_string(topology.host_count())
                              : names_of(topology, 0, topology.host_count()));
  if (topology.has_fast_domain() && topology.has_bonded_nics()) write_gpu_counts(topology, out);
  out.line("  switches: {}\n  links:",
           names_of(topology, topology.host_count(), topology.node_count()));
  for (PortId port = 0; port < topology.port_count(); port += 2) {
    const LinkSpec& link = topology.port(port).link;
    const std::string ends =
        fmt::format("[{}, {}]", name_of_end(topology, port), name_of_end(topology, far_port(port)));
    out.line("    - {}", link_text(ends, link, usual));
  }
}

}  // namespace

std::string list_text(const std::vector<std::string>& names, size_t indent) {
  constexpr size_t kWidth = 84;
  std::string text = "[";
  size_t line_start = 0;
  for (const std::string& each : names) {
    const std::string name = quoted_yaml(each);
    const bool is_first = &each == &names.front();
    const bool wraps = !is_first && text.size() - line_start + name.size() > kWidth;
    if (wraps) line_start = text.size();
    text += (is_first ? "" : wraps ? ",\n" + std::string(indent, ' ') : ", ") + name;
  }
  return text + ']';
}

Topology write_topology(const Topology& topology, const std::vector<std::string>& settings,
                        Draft& out) {
  const Guesser guesser(topology);
  std::optional<Guess> guess = has_numbered_hosts(topology) && topology.port_label(0).empty()
                                   ? guesser.guess()
                                   : std::nullopt;
  std::optional<Topology> renamed;
  if (guess && guess->topology.node_count() == topology.node_count()) {
    renamed = rearranged(topology, guesser.order(), guess->topology);
    if (sorted_ends(*renamed) != sorted_ends(guess->topology)) renamed.reset();
  }
  const LinkSpec usual = topology.port(topology.node(0).ports.front()).link;
  out.line("topology:\n  kind: {}", renamed ? guess->keys : "custom");
  out.line("  rate: {}\n  delay: {}", to_string(usual.rate), to_string(usual.delay));
  if (topology.has_fast_domain()) write_fast_domain(topology, out);
  for (const std::string& setting : settings) out.line("  {}", setting);
  if (!renamed) write_custom(topology, usual, out);
  return renamed.value_or(topology);
}

void write_assumed_topology(uint32_t hosts, uint32_t gpus_per_host, Rate rate, Draft& out) {
  constexpr uint32_t kPorts = 64;  // of a switch
  constexpr uint32_t kDownlinks = kPorts / 2;
  hosts = std::max(2U, hosts);
  const uint32_t groups = (hosts + kDownlinks - 1) / kDownlinks;
  const uint32_t per_leaf = (hosts + groups - 1) / groups;
  std::string keys = fmt::format("star, hosts: {}", hosts);
  if (gpus_per_host > 1 && groups * gpus_per_host > kPorts) {
    // More leaves than a spine has ports. Each core takes as many links from a pod as it can.
    const uint32_t in_pod = std::max(1U, kDownlinks / gpus_per_host);
    const uint32_t pods = (groups + in_pod - 1) / in_pod;
    keys = fmt::format(
        "rail-optimised, hosts: {}, rails: {}, hosts_per_leaf: {}, pods: {}, core_links: {}",
        pods * in_pod * kDownlinks, gpus_per_host, kDownlinks, pods,
        std::bit_floor(std::max(1U, kPorts / pods)));
  } else if (gpus_per_host > 1) {
    keys = fmt::format("rail-optimised, hosts: {}, rails: {}, hosts_per_leaf: {}",
                       groups * per_leaf, gpus_per_host, per_leaf);
  } else if (groups > 1) {
    keys =
        fmt::format("leaf-spine, leaves: {0}, spines: {1}, hosts_per_leaf: {1}", groups, per_leaf);
  }
  out.line("topology: {{kind: {}, rate: {}}}", keys, to_string(rate));
  out.assumed(fmt::format("the topology, which the file does not give: {}", keys));
}

}  // namespace weir::formats
