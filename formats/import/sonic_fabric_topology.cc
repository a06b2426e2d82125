#include <algorithm>
#include <bit>
#include <boost/algorithm/string/predicate.hpp>

#include "weir/core/topology/buffer_sizes.h"
#include "weir/formats/import/sonic_fabric.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/keys/limits.h"

namespace weir::formats {
namespace {

using fabric::WorkingLink;

LinkSpec spec_of(const WorkingLink& link, Draft& out) {
  if (!link.port->rate)
    out.assumed("links of 100Gbps where the files give no speed; --rate says otherwise");
  const std::optional<Time> round_trip =
      link.far_port == nullptr ? link.port->round_trip
                               : std::max(link.port->round_trip, link.far_port->round_trip);
  if (!round_trip)
    out.assumed("a delay of 1us where the files give no cable; --cable says otherwise");
  return {link.port->rate.value_or(LinkSpec().rate),
          round_trip ? *round_trip / 2 : LinkSpec().delay};
}

// Each host's links come together, in the order of its NICs' names, since that gives their rails.
std::vector<WorkingLink> in_order_of_hosts(std::vector<WorkingLink> links) {
  std::ranges::stable_sort(links, [](const WorkingLink& a, const WorkingLink& b) {
    if (a.far_port != nullptr || b.far_port != nullptr) return a.far_port == nullptr;
    const fabric::End& one = a.neighbour->end;
    const fabric::End& other = b.neighbour->end;
    return one.owner != other.owner ? natural_less(one.owner, other.owner)
                                    : natural_less(one.port, other.port);
  });
  return links;
}

Topology wire(const fabric::Fabric& fabric, const std::vector<WorkingLink>& links, Draft& out) {
  std::vector<std::string> hosts;
  std::set<size_t> linked;
  for (const WorkingLink& link : links) {
    const fabric::End& far = link.neighbour->end;
    linked.insert({link.device, far.device.value_or(link.device)});
    if (!far.device && (hosts.empty() || hosts.back() != far.owner)) hosts.push_back(far.owner);
  }
  if (hosts.empty())
    fabric.switches.front().config.start().fail(
        "no working link leads to a host; add the servers to DEVICE_NEIGHBOR or to a list of "
        "links, "
        "or name them with --hosts");
  Topology topology(hosts);
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    if (linked.contains(device)) {
      topology.add_switch(fabric.switches[device].name);
    } else {
      out.warning(fabric.switches[device].name + " is left out, since it has no working link");
    }
  }
  for (const WorkingLink& link : links) {
    fabric::End near{link.device, fabric.switches[link.device].name, link.port->name};
    fabric::End far = link.neighbour->end;
    if (!far.device) std::swap(near, far);
    topology.connect(topology.find_node(near.owner).value_or(0),
                     topology.find_node(far.owner).value_or(0), spec_of(link, out));
    topology.label_port(topology.port_count() - 2, fabric::as_port_name(near.port));
    topology.label_port(topology.port_count() - 1, fabric::as_port_name(far.port));
  }
  return topology;
}

// The keys that give a switch the pool that it really has. Empty if its files have no sizes.
std::string memory_keys(sonic::ConfigDb& config, const SwitchSettings& device,
                        const FabricConfig& unsized, NodeId node) {
  Bytes largest_egress;
  Bytes shared;
  for (auto& [name, row] : config.table("BUFFER_POOL")) {
    const Field pool(row, "BUFFER_POOL|" + name);
    if (boost::contains(name, "egress"))
      largest_egress = std::max(largest_egress, sonic::bytes_in(pool, "size"));
    if (boost::contains(name, "ingress") && boost::contains(name, "lossless"))
      shared = sonic::bytes_in(pool, "xoff");
  }
  Bytes size = largest_egress;
  if (device.pool && shared == 0_B) {
    size = device.pool->value + unsized.memory.size - shared_pool_size(unsized, node);
  } else if (device.pool) {
    // Broadcom's platforms count the shared headroom in their pool's size, and NVIDIA's do not.
    const bool is_counted = largest_egress > 0_B && device.pool->value + shared > largest_egress &&
                            device.pool->value > shared;
    size = device.pool->value + (is_counted ? 0_B : shared) +
           kIngressReserve * std::ssize(device.fabric_ports()) *
               std::popcount(unsized.policy.lossless_priorities());
  }
  if (size == 0_B) return "";
  return fmt::format("buffer: {}, shared_headroom: {}", to_string(size),
                     shared == 0_B ? "auto" : to_string(shared));
}

void add_memory(fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                const FabricConfig& unsized, std::vector<std::string>& lines, Draft& out) {
  std::map<std::string, std::vector<std::string>> switches_with;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    fabric::Switch& own = fabric.switches[device];
    if (const std::optional<NodeId> node = unsized.topology.find_node(own.name))
      switches_with[memory_keys(own.config, settings.of(device), unsized, *node)].push_back(
          own.name);
  }
  if (switches_with.contains(""))
    out.assumed(
        fmt::format("the memory of {}, whose files give no pool's size; --chip or topology.buffer "
                    "says otherwise",
                    some_of(switches_with[""])));
  switches_with.erase("");
  if (switches_with.empty()) return;
  const auto usual = std::ranges::max_element(switches_with, {},
                                              [](const auto& kind) { return kind.second.size(); });
  const size_t comma = usual->first.find(',');
  lines.push_back(usual->first.substr(0, comma));
  if (!usual->first.ends_with("auto")) lines.push_back(usual->first.substr(comma + 2));
  switches_with.erase(usual);
  if (!switches_with.empty()) lines.emplace_back("by_switch:");
  for (const auto& [keys, names] : switches_with)
    lines.push_back(fmt::format("  - {{switches: {}, {}}}", list_text(names, 6), keys));
}

void add_gpus(const Topology& topology, Flags& flags, std::vector<std::string>& lines, Draft& out) {
  size_t most_nics = 0;
  for (NodeId host = 0; host < topology.host_count(); ++host)
    most_nics = std::max(most_nics, topology.node(host).ports.size());
  if (most_nics == 1) return;
  const std::optional<Field> given = flags.optional("gpus-per-host");
  if (given && given->count(1, kMostNics) == 1) return;
  lines.emplace_back("fast_domain: {}");
  if (given) return lines.push_back("gpus_per_host: " + given->text());
  out.assumed(
      "each of a host's NICs has a GPU, and NVLink joins them; --gpus-per-host says otherwise");
}

}  // namespace

void write_fabric_topology(fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                           const Policy& policy, Flags& flags, Draft& out) {
  FabricConfig unsized;
  unsized.topology = wire(fabric, in_order_of_hosts(settings.links()), out);
  refuse_cut_off_switches(fabric, settings, unsized.topology);
  unsized.policy = policy;
  unsized.transport.mtu = settings.payload();
  std::vector<std::string> lines{fmt::format("mtu: {}", settings.payload().count())};
  if (const std::optional<Field> chip = flags.optional("chip")) {
    unsized.memory.chip = &chip->row_of(chips());
    lines.push_back("chip: " + chip->text());
  }
  add_memory(fabric, settings, unsized, lines, out);
  add_gpus(unsized.topology, flags, lines, out);
  write_topology(unsized.topology, lines, out);
  out.assumed(
      "a link's delay is that of its cable alone; topology.switch_latency and nic_latency add the "
      "chips'");
}

}  // namespace weir::formats
