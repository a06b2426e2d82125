#include "weir/formats/import/htsim_topology.h"

#include <boost/algorithm/string/case_conv.hpp>

#include "weir/formats/convert/rows.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats::htsim {
namespace {

// The header, and then each tier, as mappings with keys in lower case.
std::vector<Field> read_sections(const SourceFile& file, Ledger& ledger) {
  std::vector<Field> sections;
  const auto start_section = [&](const Location& where) {
    Node& node = ledger.keep({.kind = Node::Kind::mapping, .where = where}, "");
    sections.emplace_back(node, "");
    return &node;
  };
  Node* present = start_section(start_of(file));
  Rows rows(file, ledger);
  while (const std::optional<Row> row = rows.next()) {
    const std::string key = boost::to_lower_copy(row->at(0, "the key").text());
    if (key == "tier") {
      if (row->at(1, "Tier").count(0, 2) + 1 != sections.size())
        row->where().fail("this tier is out of order; list them from 0 up");
      present = start_section(row->where());
      continue;
    }
    Node& section = *present;
    if (section.find(key) != nullptr)
      row->where().fail(in_quotes(key) + " is given twice; remove one");
    section.child(key).replace_with(
        {.kind = Node::Kind::scalar, .where = row->where(), .text = row->at(1, key).text()});
    Field(section, "")
        .allow_keys(sections.size() == 1
                        ? Words{"nodes", "tiers", "podsize"}
                        : Words{"downlink_speed_gbps", "downlink_latency_ns", "radix_down",
                                "radix_up", "switch_latency_ns", "oversubscribed", "bundle",
                                "queue_up", "queue_down"});
  }
  return sections;
}

Field needed(const Field& section, std::string_view key) {
  if (std::optional<Field> field = section.optional(key)) return *field;
  section.fail(fmt::format("{} is missing from this section; add a line for it", key));
}

// How many of `part` make `whole`.
uint32_t quotient(uint32_t whole, const Field& part) {
  const uint32_t divisor = part.count(1, kMostHosts);
  if (whole % divisor != 0)
    part.fail(fmt::format("this does not divide {}; change one of them", whole));
  return whole / divisor;
}

struct Tier {
  LinkSpec downlink;
  uint32_t bundle = 1;  // of links to each switch below
  Time latency{};
};

Tier read_tier(const Field& section, Draft& out) {
  for (const std::string_view key : {"queue_up", "queue_down"}) {
    const std::optional<Field> queue = section.optional(key);
    if (!queue) continue;
    queue->mark_read();
    out.ignored("Queue_Up and Queue_Down: a switch has one shared buffer");
  }
  return {{1_Gbps * needed(section, "downlink_speed_gbps").integer(1, 1600),
           1_ns * needed(section, "downlink_latency_ns").integer(0, 10'000'000)},
          section.with_default("bundle", "1").count(1, 64),
          1_ns * section.with_default("switch_latency_ns", "0").integer(0, 1'000'000)};
}

// A figure that follows from the others, and that htsim checks against them too.
void check_implied(const Field& section, std::string_view key, uint64_t implied) {
  const std::optional<Field> field = section.optional(key);
  if (field && field->count(0, UINT32_MAX) != implied)
    field->fail(fmt::format("the other figures make this {}; change it, or them", implied));
}

Topology build(const Tree& tree, const std::vector<Tier>& tiers) {
  Topology topology(tree.hosts);
  const auto add = [&](std::string_view name, uint32_t count) {
    const NodeId first = topology.node_count();
    for (uint32_t i = 0; i < count; ++i) topology.add_switch(fmt::format("{}{}", name, i));
    return first;
  };
  const auto join = [&](NodeId lower, NodeId upper, const Tier& tier) {
    for (uint32_t i = 0; i < tier.bundle; ++i) topology.connect(lower, upper, tier.downlink);
  };
  const NodeId leaves = add("leaf", tree.pods * tree.leaves);
  const NodeId spines = add("spine", tree.pods * tree.spines);
  const NodeId cores = add("core", tree.spines * tree.cores_per_spine);
  for (NodeId host = 0; host < tree.hosts; ++host)
    topology.connect(host, leaves + host / (tree.hosts / (spines - leaves)), tiers[0].downlink);
  for (uint32_t spine = 0; spine < cores - spines; ++spine) {
    for (uint32_t i = 0; i < tree.leaves; ++i)
      join(leaves + spine / tree.spines * tree.leaves + i, spines + spine, tiers[1]);
    for (uint32_t i = 0; i < tree.cores_per_spine; ++i)
      join(spines + spine, cores + spine % tree.spines * tree.cores_per_spine + i, tiers[2]);
  }
  return topology;
}

}  // namespace

Tree write_topology_of(const SourceFile& file, Ledger& ledger, Draft& out) {
  const std::vector<Field> sections = read_sections(file, ledger);
  const Field& header = sections[0];
  const Field levels = needed(header, "tiers");
  if (levels.count(2, 3) + 1 != sections.size())
    levels.fail("the file has another number of tiers; give each a section that starts 'Tier N'");
  std::vector<Tier> tiers;
  for (size_t i = 1; i < sections.size(); ++i) tiers.push_back(read_tier(sections[i], out));
  const auto above = [&](size_t tier) {
    const uint32_t links = needed(sections[tier + 1], "radix_up").count(1, 4096);
    return quotient(links, needed(sections[tier + 2], "bundle"));
  };
  Tree tree{};
  tree.hosts = needed(header, "nodes").count(2, kMostHosts);
  tree.pods = tiers.size() == 2 ? 1 : quotient(tree.hosts, needed(header, "podsize"));
  tree.leaves = quotient(tree.hosts / tree.pods, needed(sections[1], "radix_down"));
  tree.spines = above(0);
  tree.cores_per_spine = tiers.size() == 2 ? 0 : above(1);
  if (tiers.size() == 2) check_implied(header, "podsize", tree.hosts);
  check_implied(sections[1], "bundle", 1);
  check_implied(sections[2], "radix_down", uint64_t{tree.leaves} * tiers[1].bundle);
  if (tiers.size() == 3)
    check_implied(sections[3], "radix_down", uint64_t{tree.pods} * tiers[2].bundle);
  const uint64_t links_of_spine =
      tree.leaves * tiers[1].bundle + tree.cores_per_spine * tiers.back().bundle;
  if (tree.hosts + links_of_spine * tree.pods * tree.spines > kMostLinks)
    header.fail(fmt::format("the limit is {} links; use a smaller fabric", kMostLinks));

  std::vector<std::string> settings;
  if (tiers[0].latency > Time())
    settings.push_back("switch_latency: " + to_string(tiers[0].latency));
  if (std::ranges::count(tiers, tiers[0].latency, &Tier::latency) != std::ssize(tiers))
    out.assumed("every switch has the latency of tier 0");
  write_topology(build(tree, tiers), settings, out);
  return tree;
}

Tree write_default_topology(uint32_t hosts, Flags& flags, Draft& out) {
  const Rate rate = flags.rate().value_or(100_Gbps);
  std::string keys;
  Tree tree{hosts};
  for (uint32_t k = 2; k * k / 2 <= hosts; k += 2) {
    if (k * k * k / 4 == hosts) {
      keys = fmt::format("fat-tree, k: {}", k);
      tree = {hosts, k, k / 2, k / 2, k / 2};
    }
    if (k * k / 2 == hosts && keys.empty())
      keys = fmt::format("leaf-spine, leaves: {0}, spines: {1}, hosts_per_leaf: {1}", k, k / 2);
  }
  if (keys.empty()) {
    write_assumed_topology(hosts, 1, rate, out);
    return tree;
  }
  out.line("topology: {{kind: {}, rate: {}}}", keys, to_string(rate));
  out.assumed(
      fmt::format("htsim's own tree for {} nodes, at {}; a .topo file or --rate changes that",
                  hosts, to_string(rate)));
  return tree;
}

}  // namespace weir::formats::htsim
