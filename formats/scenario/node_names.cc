#include <fmt/format.h>

#include <numeric>
#include <unordered_set>

#include "weir/formats/scenario/sections.h"
#include "weir/formats/text.h"

namespace weir::formats {
namespace {

NodeId find_host(const Field& field, const std::string& name, const Topology& topology) {
  const std::optional<NodeId> node = topology.find_node(name);
  if (!node || !topology.is_host(*node)) {
    field.fail(fmt::format("unknown host {}; use one of h0 to h{}, or add hosts to the topology",
                           in_quotes(name), topology.host_count() - 1));
  }
  return *node;
}

}  // namespace

NodeId read_node(const Field& field, const Topology& topology) {
  if (const std::optional<NodeId> node = topology.find_node(field.text())) return *node;
  field.fail(fmt::format("unknown host or switch {}; use one of h0 to h{}, or a switch such as {}",
                         in_quotes(field.text()), topology.host_count() - 1,
                         topology.node(topology.host_count()).name));
}

NodeId read_host(const Field& field, const Topology& topology) {
  return find_host(field, field.text(), topology);
}

std::vector<NodeId> read_hosts(const Field& field, const Topology& topology) {
  std::vector<NodeId> hosts;
  if (field.is_word("all")) {
    hosts.resize(topology.host_count());
    std::iota(hosts.begin(), hosts.end(), 0);
    return hosts;
  }
  std::unordered_set<NodeId> seen;
  for (const Field& item : field.is(Node::Kind::scalar) ? std::vector{field} : field.items()) {
    const std::string& text = item.text();
    const size_t dash = text.find('-');
    const NodeId first = find_host(item, text.substr(0, dash), topology);
    const NodeId last =
        dash == std::string::npos ? first : find_host(item, text.substr(dash + 1), topology);
    if (last < first) item.fail(in_quotes(text) + " runs backwards; put the lower host first");
    for (NodeId host = first; host <= last; ++host) {
      if (!seen.insert(host).second) {
        item.fail(fmt::format("h{} is listed twice; remove one", host));
      }
      hosts.push_back(host);
    }
  }
  return hosts;
}

}  // namespace weir::formats
