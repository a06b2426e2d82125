#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_set>

#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

std::string host_range(const Topology& topology) {
  return topology.node(0).name + " to " + topology.node(topology.host_count() - 1).name;
}

// Where no host has a name like h3, that is the fourth host, so that a workload from one tool fits
// a topology from another.
std::optional<NodeId> host_by_place(const std::string& name, const Topology& topology) {
  NodeId place = 0;
  if (name.starts_with('h')) std::from_chars(name.data() + 1, name.data() + name.size(), place);
  if (name != fmt::format("h{}", place) || place >= topology.host_count()) return std::nullopt;
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    const std::string& own = topology.node(host).name;
    if (own.starts_with('h') && own.find_first_not_of("0123456789", 1) == std::string::npos)
      return std::nullopt;
  }
  return place;
}

NodeId find_host(const Field& field, const std::string& name, const Topology& topology) {
  std::optional<NodeId> node = topology.find_node(name);
  if (!node) node = host_by_place(name, topology);
  if (!node || !topology.is_host(*node)) {
    field.fail(fmt::format("unknown host {}; use one of {}, or add hosts to the topology",
                           in_quotes(name), host_range(topology)));
  }
  return *node;
}

// The first and the last.
std::pair<RankId, RankId> ranks_named(const Field& field, const std::string& name,
                                      const Topology& topology) {
  const size_t dot =
      topology.has_fast_domain() || name.ends_with(".0") ? name.find('.') : std::string::npos;
  const NodeId host = find_host(field, name.substr(0, dot), topology);
  const RankId first = topology.ranks().first_of(host);
  const uint32_t gpus = topology.ranks().count_of(host);
  if (dot == std::string::npos) return {first, first + gpus - 1};
  for (RankId rank = first; rank < first + gpus; ++rank) {
    if (name.substr(dot + 1) == std::to_string(rank - first)) return {rank, rank};
  }
  field.fail(fmt::format("unknown GPU {}; use one of {} to {}", in_quotes(name),
                         topology.rank_name(first), topology.rank_name(first + gpus - 1)));
}

}  // namespace

NodeId read_node(const Field& field, const Topology& topology) {
  if (const std::optional<NodeId> node = topology.find_node(field.text())) return *node;
  field.fail(fmt::format("unknown host or switch {}; use one of {}, or a switch such as {}",
                         in_quotes(field.text()), host_range(topology),
                         topology.node(topology.host_count()).name));
}

LinkEnd read_link_end(const Field& field, const Topology& topology) {
  const size_t colon = field.text().find(':');
  if (colon == std::string::npos) return {read_node(field, topology), ""};
  const std::string port = field.text().substr(colon + 1);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  // It ends up in file names and in OVS.
  if (port.empty() || port.size() > kLongestPortName || !std::ranges::all_of(port, is_plain))
    field.fail(in_quotes(port) +
               " will not do as a port's name; use up to 64 letters, digits, '_', '-' and '.'");
  Node name{
      .kind = Node::Kind::scalar, .where = field.where(), .text = field.text().substr(0, colon)};
  return {read_node(Field(name, ""), topology), port};
}

NodeId read_host(const Field& field, const Topology& topology) {
  return find_host(field, field.text(), topology);
}

NodeId read_switch(const Field& field, const Topology& topology) {
  const NodeId node = read_node(field, topology);
  if (topology.is_host(node)) {
    field.fail("this is a host; name a switch, such as " +
               topology.node(topology.host_count()).name);
  }
  return node;
}

RankId read_rank(const Field& field, const std::string& name, const Topology& topology) {
  return ranks_named(field, name, topology).first;
}

std::pair<RankId, RankId> read_rank_range(const Field& field, const std::string& text,
                                          const Topology& topology) {
  // A host's own name may have a dash.
  const bool is_one = topology.find_node(text.substr(0, text.find('.'))) &&
                      text.find('-', text.find('.')) == std::string::npos;
  const size_t dash = is_one ? std::string::npos : text.find('-');
  const RankId first = ranks_named(field, text.substr(0, dash), topology).first;
  const RankId last = ranks_named(field, text.substr(dash + 1), topology).second;
  if (last < first) field.fail(in_quotes(text) + " runs backwards; put the lower host first");
  return {first, last};
}

std::vector<RankId> read_ranks(const Setting& field, const Topology& topology) {
  std::vector<RankId> ranks;
  if (field.is_word("all")) {
    ranks.resize(topology.rank_count());
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
  }
  std::unordered_set<RankId> seen;
  for (const Setting& item : field.one_or_more()) {
    const auto [first, last] = read_rank_range(item, item.text(), topology);
    for (RankId rank = first; rank <= last; ++rank) {
      if (!seen.insert(rank).second)
        item.fail(topology.rank_name(rank) + " is listed twice; remove one");
      ranks.push_back(rank);
    }
  }
  return ranks;
}

}  // namespace weir::formats
