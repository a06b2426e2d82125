#include "weir/formats/import/hpcc_network.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <charconv>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "weir/formats/import/hpcc_config.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::hpcc {
namespace {

constexpr uint32_t kMostNodes = 2 * kMostHosts;

enum class Role : uint8_t { endpoint, fabric_switch, nvswitch };

struct Wire {
  uint32_t a;  // the endpoint, if it has one
  uint32_t b;
  LinkSpec spec;
  double error_rate;
  Location where;
};

struct Counts {
  uint32_t nodes = 0;
  uint32_t nvswitches = 0;
  uint32_t switches = 0;
  uint32_t links = 0;
  bool has_gpus = false;
};

struct Listing {
  std::vector<Role> roles;
  std::vector<Wire> wires{};
  std::vector<Wire> nvlinks{};
};

// 0 for a word that is no whole number.
uint64_t whole_number(std::string_view word) {
  uint64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

// HPCC has nodes, switches and links. ns3-datacenter has ToRs before the links, and may have two
// rates after them. SimAI has a server's GPUs and the NVSwitches after the nodes, and a GPU's type
// last.
Counts read_counts(const Row& row) {
  const bool is_count = row.word(4).find_first_not_of("0123456789") == std::string_view::npos &&
                        whole_number(row.word(4)) <= kMostLinks;
  // Only links, and never switches, are about as many as the nodes.
  const bool has_links_fourth = whole_number(row.word(3)) + 2 > whole_number(row.word(0));
  const bool has_rates = row.is_number(4) && (!is_count || (row.is_number(5) && has_links_fourth));
  const bool has_gpus = row.is_number(4) && !has_rates;
  const bool has_tors = row.is_number(3) && !has_gpus;
  Counts counts{row.at(0, "the number of nodes").count(3, kMostNodes)};
  counts.has_gpus = has_gpus;
  if (has_gpus) {
    // The NVLinks say the same, and more.
    row.at(1, "the GPUs of a server").count(1, counts.nodes);
    counts.nvswitches = row.at(2, "the number of NVSwitches").count(0, counts.nodes - 3);
    if (row.size() > 5) row.ignore(row.word(5), "the GPUs' type");
  }
  counts.switches = row.at(has_gpus ? 3 : 1, "the number of switches")
                        .count(1, counts.nodes - counts.nvswitches - 2);
  if (has_tors) row.at(2, "the number of ToRs").count(0, counts.switches);
  counts.links = row.at(has_gpus   ? 4
                        : has_tors ? 3
                                   : 2,
                        "the number of links")
                     .count(2, kMostLinks);
  if (has_rates) {
    for (const size_t index : {size_t{4}, size_t{5}})
      row.ignore(row.word(index), "the two rates after the counts; each link has its own");
  }
  return counts;
}

void read_wire(const Row& row, const Counts& counts, Listing& listing) {
  const auto last = static_cast<uint32_t>(listing.roles.size() - 1);
  Wire wire{
      row.at(0, "a node").count(0, last), row.at(1, "a node").count(0, last), {}, 0, row.where()};
  if (listing.roles[wire.b] == Role::endpoint) std::swap(wire.a, wire.b);
  const bool is_direct = listing.roles[wire.b] == Role::endpoint;
  if (wire.a == wire.b || (is_direct && !counts.has_gpus))
    row.where().fail("a link joins a switch to a host or to another switch; change one end");
  const bool is_nvlink = is_direct || listing.roles[wire.a] == Role::nvswitch ||
                         listing.roles[wire.b] == Role::nvswitch;
  if (is_nvlink && listing.roles[wire.a] != Role::endpoint)
    row.where().fail("Weir's NVSwitches join only GPUs; link the GPUs to one NVSwitch instead");
  wire.spec = {
      read_ns3_rate(row.at(2, "the rate"), kSlowestLink, is_nvlink ? kFastestDomain : kFastestLink),
      read_ns3_time(row.at(3, "the delay"), 5_ms)};
  wire.error_rate = row.at(4, "the error rate").number(0, 1);
  if (is_nvlink && wire.error_rate > 0)
    row.ignore(row.word(4), "NVLink's error rate: a fast domain loses nothing");
  (is_nvlink ? listing.nvlinks : listing.wires).push_back(wire);
}

// The simulators read no further than the count. HPCC's own file has more links after it, to nodes
// that are past the count as well.
void read_surplus(Rows& rows, const Counts& counts) {
  while (const std::optional<Row> row = rows.next()) {
    if (!row->is_number(0) || !row->is_number(1) || !row->is_number(2)) {
      row->ignore("remarks after the links");
    } else if (std::max(whole_number(row->word(0)), whole_number(row->word(1))) >= counts.nodes) {
      row->ignore(
          fmt::format("links to nodes past the {} that the first line declares; the simulator does "
                      "not read them",
                      counts.nodes));
    } else {
      row->where().fail(
          fmt::format("this link is past the {} that the first line declares; raise that count, or "
                      "remove the surplus links",
                      counts.links));
    }
  }
}

Listing read_listing(const SourceFile& file, Ledger& ledger) {
  Rows rows(file, ledger);
  const Counts counts = read_counts(rows.expect("the counts"));
  Listing listing{std::vector<Role>(counts.nodes)};
  const uint32_t all_switches = counts.nvswitches + counts.switches;
  for (uint32_t listed = 0; listed < all_switches;) {
    const Row ids = rows.expect("a switch");
    for (size_t i = 0; i < ids.size(); ++i, ++listed) {
      if (listed == all_switches)
        ids.where().fail(fmt::format(
            "the first line declares {} switches, and this lists more; correct one of them",
            listed));
      const Field id = ids.at(i, "a switch");
      Role& role = listing.roles[id.count(0, counts.nodes - 1)];
      if (role != Role::endpoint) id.fail(id.text() + " is listed twice; correct one of them");
      role = listed < counts.nvswitches ? Role::nvswitch : Role::fabric_switch;
    }
  }
  for (uint32_t left = counts.links; left > 0; --left)
    read_wire(rows.expect("a link"), counts, listing);
  read_surplus(rows, counts);
  return listing;
}

struct Endpoint {
  Location where;  // of its first link
  uint32_t nics = 0;
};

// The GPUs that NVLink joins, by the file's numbers.
struct Server {
  uint32_t first;
  uint32_t gpus = 0;
  std::vector<Wire> nvlinks{};
};

std::vector<Server> find_servers(const Listing& listing, const std::map<uint32_t, Endpoint>& gpus) {
  boost::disjoint_sets_with_storage<> joined(listing.roles.size());
  for (const Wire& wire : listing.nvlinks) joined.union_set(wire.a, wire.b);
  std::vector<Server> servers;
  std::map<size_t, size_t> places;
  for (const auto& [node, gpu] : gpus) {
    const auto [place, is_new] = places.try_emplace(joined.find_set(node), servers.size());
    Server& server = is_new ? servers.emplace_back(Server{node}) : servers[place->second];
    if (node != server.first + server.gpus++) {
      gpu.where.fail(fmt::format(
          "NVLink joins GPU {} to GPU {}, and not to all between; number a server's GPUs in a row",
          node, server.first));
    }
    if (gpu.nics == 0) gpu.where.fail(fmt::format("GPU {} has no NIC; link it to a switch", node));
    if (const uint32_t nics = gpus.at(server.first).nics; gpu.nics != nics) {
      gpu.where.fail(
          fmt::format("GPU {} has {} NICs, but GPU {} of its server has {}; make them alike", node,
                      gpu.nics, server.first, nics));
    }
    if (!is_new && server.gpus * gpu.nics > kMostNics) {
      gpu.where.fail(fmt::format(
          "NVLink joins GPUs with over {} NICs here, which is a host's limit; use smaller servers",
          kMostNics));
    }
  }
  for (const Wire& wire : listing.nvlinks)
    servers[places.at(joined.find_set(wire.a))].nvlinks.push_back(wire);
  return servers;
}

// A server's NVSwitches count as one, and links with the same ends add up.
std::shared_ptr<const GpuWiring> wiring_of(const Server& server, const Listing& listing,
                                           Draft& out) {
  if (server.gpus == 1) {
    if (!server.nvlinks.empty())
      out.ignored("NVLink, where an NVSwitch has only one GPU; that is a host");
    return std::make_shared<GpuWiring>(1, LinkSpec());
  }
  std::map<std::pair<uint32_t, uint32_t>, LinkSpec> by_ends;
  for (const Wire& wire : server.nvlinks) {
    const uint32_t far =
        listing.roles[wire.b] == Role::nvswitch ? kNvSwitch : wire.b - server.first;
    const auto [known, is_new] =
        by_ends.try_emplace(std::minmax(wire.a - server.first, far), wire.spec);
    if (is_new) continue;
    LinkSpec& sum = known->second;
    if (sum.delay != wire.spec.delay)
      out.assumed("NVLinks side by side have the longest of their delays");
    sum = {sum.rate + wire.spec.rate, std::max(sum.delay, wire.spec.delay)};
  }
  std::vector<NvLink> links;
  links.reserve(by_ends.size());
  for (const auto& [ends, spec] : by_ends) links.push_back({ends.first, ends.second, spec});
  const LinkSpec first = links.front().spec;
  const auto is_usual = [&](const NvLink& link) {
    return link.b == kNvSwitch && link.spec.rate == first.rate && link.spec.delay == first.delay;
  };
  if (std::ranges::all_of(links, is_usual))
    return std::make_shared<GpuWiring>(server.gpus, LinkSpec{first.rate, first.delay * 2});
  return std::make_shared<GpuWiring>(server.gpus, std::move(links));
}

}  // namespace

Network read_network(const SourceFile& file, Ledger& ledger, Draft& out) {
  Listing listing = read_listing(file, ledger);
  std::map<uint32_t, Endpoint> endpoints;
  const auto endpoint_of = [&](const Wire& wire) -> Endpoint& {
    return endpoints.try_emplace(wire.a, Endpoint{wire.where}).first->second;
  };
  std::set<uint32_t> switches;
  for (const Wire& wire : listing.nvlinks) {
    endpoint_of(wire);
    if (listing.roles[wire.b] == Role::endpoint)
      endpoints.try_emplace(wire.b, Endpoint{wire.where});
  }
  for (const Wire& wire : listing.wires) {
    switches.insert(wire.b);
    if (listing.roles[wire.a] == Role::endpoint) {
      ++endpoint_of(wire).nics;
    } else {
      switches.insert(wire.a);
    }
  }
  if (endpoints.size() < 2) start_of(file).fail("fewer than two hosts have a link; add links");
  const std::vector<Server> servers = find_servers(listing, endpoints);
  const bool has_nvlink = servers.size() < endpoints.size();
  // Flows and workloads name GPUs by these numbers.
  if (const auto& [last, gpu] = *endpoints.rbegin(); has_nvlink && last + 1 != endpoints.size())
    gpu.where.fail(fmt::format("GPU {} follows a gap; number the GPUs in a row from 0", last));
  std::vector<std::string> unlinked;
  for (uint32_t node = 0; node < listing.roles.size(); ++node) {
    if (listing.roles[node] != Role::nvswitch && !endpoints.contains(node) &&
        !switches.contains(node))
      unlinked.push_back(std::to_string(node));
  }
  if (!unlinked.empty()) out.ignored("the nodes with no link: " + some_of(unlinked, 8));

  Network network;
  std::vector<std::string> hosts;
  GpuWirings wirings;
  for (const Server& server : servers) {
    const auto host = static_cast<NodeId>(hosts.size());
    for (uint32_t gpu = 0; gpu < server.gpus; ++gpu) network.nodes[server.first + gpu] = host;
    hosts.push_back(fmt::format("h{}", has_nvlink ? host : server.first));
    wirings.push_back(wiring_of(server, listing, out));
  }
  network.topology = Topology(hosts);
  network.topology.set_gpus(std::move(wirings));
  for (const uint32_t node : switches)
    network.nodes[node] = network.topology.add_switch(fmt::format("sw{}", node));
  // A host's links go GPU by GPU, and a GPU's by their switch, so that planes line up.
  if (has_nvlink)
    std::ranges::stable_sort(listing.wires, {},
                             [](const Wire& wire) { return std::pair(wire.a, wire.b); });
  for (const Wire& wire : listing.wires) {
    if (wire.error_rate > 0) network.error_rates[network.topology.port_count()] = wire.error_rate;
    network.topology.connect(network.nodes[wire.a], network.nodes[wire.b], wire.spec);
  }
  return network;
}

}  // namespace weir::formats::hpcc
