// A containerlab topology, which has nodes and links but no rates, and does not say what is a host.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <unordered_map>

#include "weir/formats/convert/rows.h"
#include "weir/formats/import/containerlab_roles.h"
#include "weir/formats/import/environment.h"
#include "weir/formats/import/importers.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

struct LabNode {
  std::string name;
  bool is_host = false;
};

struct LabEnd {
  size_t node;
  std::string interface;
  size_t fabric = 0;
};

// A host's end comes first.
using LabLink = std::array<LabEnd, 2>;

// Weir's names have only letters, digits, '_' and '-'.
std::string plain_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name == "all" || name.starts_with('-') ? '_' + name : name;
}

class Lab {
 public:
  Lab(const Field& topology, Flags& flags, Draft& out) : out_(out) {
    const Field nodes = topology.required("nodes", "{leaf1: {kind: linux}}");
    for (const auto& [name, node] : nodes.entries()) {
      if (nodes_.size() == kMostHosts + kMostSwitches)
        node.fail("there are too many nodes; remove some");
      places_[name] = nodes_.size();
      nodes_.push_back({name});
    }
    const Field links = topology.required("links", "[{endpoints: [leaf1:e1-1, server1:eth1]}]");
    std::vector<LabLink> listed;
    std::vector<std::set<size_t>> neighbours(nodes_.size());
    for (const Field& item : links.items()) {
      const std::optional<LabLink> link = read_link(item);
      if (!link) continue;
      const auto& [a, b] = listed.emplace_back(*link);
      neighbours[a.node].insert(b.node);
      neighbours[b.node].insert(a.node);
    }
    if (!outside_.empty()) out.ignored("links that leave the lab: " + some_of(outside_));
    const std::vector<bool> hosts = containerlab::find_hosts(topology, neighbours);
    for (size_t node = 0; node < nodes_.size(); ++node) nodes_[node].is_host = hosts[node];
    set_roles(flags, "hosts", true);
    set_roles(flags, "switches", false);
    for (const auto& [a, b] : listed) add_link(a, b);
    if (links_.size() > kMostLinks) links.fail("there are too many links; remove some");
    keep_one_fabric(links, flags);
  }

  Topology build(LinkSpec host_link, LinkSpec uplink) {
    // A host's NICs go in the order of their names, so that rails line up.
    std::ranges::stable_sort(links_, [&](const LabLink& a, const LabLink& b) {
      if (!is_host(a[0]) || !is_host(b[0])) return is_host(a[0]) && !is_host(b[0]);
      if (a[0].node != b[0].node) return a[0].node < b[0].node;
      if (a[0].fabric != b[0].fabric) return a[0].fabric < b[0].fabric;
      return natural_less(a[0].interface, b[0].interface);
    });
    std::set<size_t> linked;
    for (const LabLink& link : links_) linked.insert({link[0].node, link[1].node});
    std::array<std::vector<std::string>, 2> by_role;
    std::vector<std::string> unlinked;
    std::set<std::string> taken;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      std::string& name = nodes_[node].name;
      if (!linked.contains(node)) {
        unlinked.push_back(name);
        continue;
      }
      std::string plain = plain_name(name);
      while (!taken.insert(plain).second) plain += '_';
      if (plain != name) out_.assumed(fmt::format("{} is named {}", in_quotes(name), plain));
      by_role[nodes_[node].is_host ? 0 : 1].push_back(name = plain);
    }
    if (!unlinked.empty())
      out_.ignored("nodes with no link in this fabric: " + some_of(unlinked, 8));
    out_.assumed(fmt::format(
        "the hosts are {}, and the switches {}; --hosts and --switches change a node's role",
        some_of(by_role[0], 8), some_of(by_role[1], 8)));
    Topology topology(by_role[0]);
    for (const std::string& name : by_role[1]) topology.add_switch(name);
    const auto id = [&](const LabEnd& end) {
      return topology.find_node(nodes_[end.node].name).value_or(0);
    };
    for (const auto& [a, b] : links_)
      topology.connect(id(a), id(b), is_host(a) ? host_link : uplink);
    return topology;
  }

 private:
  bool is_host(const LabEnd& end) const { return nodes_[end.node].is_host; }

  size_t named_node(const Field& where, const std::string& name) const {
    const auto found = places_.find(name);
    if (found != places_.end()) return found->second;
    Words names;
    for (const LabNode& node : nodes_) names.push_back(node.name);
    const std::optional<std::string_view> nearest = nearest_word(name, names);
    where.fail(fmt::format(
        "there is no node {}; {}", in_quotes(name),
        nearest ? fmt::format("did you mean '{}'?", *nearest) : "name one of topology.nodes"));
  }

  void set_roles(Flags& flags, const std::string& flag, bool is_host) {
    const std::optional<Field> given = flags.optional(flag);
    if (!given) return;
    for (const std::string& name : flags.list(flag))
      nodes_[named_node(*given, name)].is_host = is_host;
  }

  // Nothing if it is outside the lab.
  std::optional<LabEnd> read_end(const Field& end) const {
    std::string node;
    std::string interface;
    if (end.is(Node::Kind::mapping)) {
      node = end.required("node", "leaf1").text();
      interface = end.required("interface", "eth1").text();
    } else {
      const size_t colon = end.text().find(':');
      if (colon == std::string::npos) end.fail("an endpoint has two parts; write NODE:INTERFACE");
      node = end.text().substr(0, colon);
      interface = end.text().substr(colon + 1);
    }
    if (!places_.contains(node) && (node == "host" || node == "mgmt-net" || node == "macvlan"))
      return std::nullopt;
    return LabEnd{named_node(end, node), interface};
  }

  // Nothing for one that leaves the lab, as do all those with a single `endpoint`.
  std::optional<LabLink> read_link(const Field& item) {
    if (!item.optional("endpoint")) {
      const Field listed = item.required("endpoints", "[leaf1:e1-1, server1:eth1]");
      const std::vector<Field> ends = listed.items();
      if (ends.size() != 2) listed.fail("a link has two endpoints; list both");
      if (const std::optional<Field> type = item.optional("type")) type->mark_read();
      const std::optional<LabEnd> a = read_end(ends[0]);
      const std::optional<LabEnd> b = read_end(ends[1]);
      if (a && b) return LabLink{*a, *b};
    }
    item.mark_read();
    outside_.push_back(item.where().text());
    return std::nullopt;
  }

  void add_link(const LabEnd& a, const LabEnd& b) {
    if (a.node == b.node || (is_host(a) && is_host(b))) {
      return out_.ignored(fmt::format("the link of {} and {}, which has no switch to cross",
                                      in_quotes(nodes_[a.node].name),
                                      in_quotes(nodes_[b.node].name)));
    }
    links_.push_back(is_host(b) ? LabLink{b, a} : LabLink{a, b});
  }

  // Hosts do not forward, so a front end and a back end are two fabrics.
  void keep_one_fabric(const Field& where, Flags& flags) {
    boost::disjoint_sets_with_storage<> fabrics(nodes_.size());
    for (const auto& [a, b] : links_) {
      if (!is_host(a)) fabrics.union_set(a.node, b.node);
    }
    std::map<size_t, std::multiset<size_t>> nics;  // by fabric, their hosts
    for (auto& [a, b] : links_) {
      std::multiset<size_t>& own = nics[a.fabric = fabrics.find_set(b.node)];
      if (is_host(a)) own.insert(a.node);
    }
    const auto largest =
        std::ranges::max_element(nics, {}, [](const auto& own) { return own.second.size(); });
    std::set<size_t> kept;
    if (const std::optional<Field> named = flags.optional("fabric")) {
      const size_t node = named_node(*named, named->text());
      if (nodes_[node].is_host) named->fail("this is a host; name a switch of the fabric");
      kept.insert(fabrics.find_set(node));
    }
    for (const auto& [fabric, own] : nics) {
      if (!flags.optional("fabric") && own == largest->second) kept.insert(fabric);
      if (kept.contains(fabric)) continue;
      out_.ignored(fmt::format("a separate fabric with {} NICs; --fabric {} takes that one instead",
                               own.size(), nodes_[fabric].name));
    }
    if (kept.size() > 1)
      out_.assumed(
          fmt::format("{} fabrics with the same hosts are planes of one; --fabric SWITCH takes "
                      "only that switch's",
                      kept.size()));
    std::erase_if(links_, [&](const LabLink& link) { return !kept.contains(link[0].fabric); });
    std::set<size_t> hosts;
    for (const LabLink& link : links_) {
      if (is_host(link[0])) hosts.insert(link[0].node);
    }
    if (hosts.size() < 2) {
      where.fail(
          "no two hosts are joined by switches; name the nodes that are which with --hosts and "
          "--switches");
    }
  }

  Draft& out_;
  std::vector<LabNode> nodes_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<LabLink> links_;
  std::vector<std::string> outside_;  // where those links are
};

// Two NICs are taken for a bond, and more for one on each GPU.
void assume_gpus(Topology& topology, Draft& out) {
  const size_t nics = topology.node(0).ports.size();
  bool are_alike = nics > 2 && nics <= kMostNics;
  for (NodeId host = 1; host < topology.host_count(); ++host)
    are_alike = are_alike && topology.node(host).ports.size() == nics;
  if (are_alike) {
    topology.set_fast_domain(static_cast<uint32_t>(nics), {3600_Gbps, 1_us});
    out.assumed(fmt::format(
        "each of a host's {} NICs has a GPU of its own; remove `fast_domain` to bond them", nics));
  } else if (topology.has_bonded_nics()) {
    out.assumed("a host's NICs are bonded");
  }
}

void refuse_template(const SourceFile& file) {
  constexpr std::string_view kRemedy =
      "this is a template; import the file that containerlab makes of it";
  if (file.path.extension() == ".gotmpl") start_of(file).fail(kRemedy);
  Rows rows(file);
  while (const std::optional<Row> row = rows.next()) {
    if (row->word(0).starts_with("{{")) row->where().fail(kRemedy);
  }
}

}  // namespace

void import_containerlab(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  const SourceFile& file = only_file(files);
  refuse_template(file);
  ledger.take(file.text);
  Node& root = ledger.keep(parse_yaml(expand_variables(file, out), start_of(file)), "");
  if (root.find("topology") == nullptr)
    root.where.fail("this has no 'topology:'; check that it is a containerlab file");
  const Field section = Field(root, "").required("topology", "");
  Lab lab(section, flags, out);
  LinkSpec link{flags.required("rate", section.where(), "containerlab gives no link rates", "400G")
                    .quantity(kSlowestLink, kFastestLink)};
  if (const std::optional<Field> delay = flags.optional("delay")) {
    link.delay = delay->quantity(Time(), 10_ms);
  } else {
    out.assumed(fmt::format("each link takes {}; --delay changes that", to_string(link.delay)));
  }
  const std::optional<Rate> uplink = flags.rate("uplink-rate");
  Topology topology = lab.build(link, {uplink.value_or(link.rate), link.delay});
  if (!uplink && topology.switch_count() > 1)
    out.assumed("links between switches have the hosts' rate; --uplink-rate changes that");
  assume_gpus(topology, out);
  write_topology(topology, {}, out);
  out.assumed("routes are the shortest paths, whatever the nodes' images and configurations");
}

}  // namespace weir::formats
