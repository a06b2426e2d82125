#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {
namespace {

struct Edge {
  uint32_t child;
  uint32_t parent;
};

// An in-order binary tree over the places after `offset`, counted from 1. Odd places are leaves.
// Each edge comes after those below it. Returns the root.
uint32_t add_subtree(uint32_t offset, uint32_t count, std::vector<Edge>& edges) {
  const uint32_t root = offset + std::bit_floor(count);
  for (const auto& [start, size] :
       {std::pair(offset, root - offset - 1), std::pair(root, offset + count - root)}) {
    if (size == 0) continue;
    const uint32_t child = add_subtree(start, size, edges);
    edges.push_back({child, root});
  }
  return root;
}

// One of two trees over so many nodes. Every inner node of one is a leaf of the other, as in NCCL's
// src/graph/trees.cc: node 0 has one child, and the second tree is the first mirrored or shifted.
std::vector<Edge> host_tree(uint32_t count, bool is_second) {
  std::vector<Edge> edges;
  if (count < 2) return edges;
  const uint32_t top = add_subtree(0, count - 1, edges);
  edges.push_back({top, 0});
  const auto moved = [&](uint32_t node) {
    return !is_second ? node : count % 2 == 0 ? count - 1 - node : (node + 1) % count;
  };
  for (Edge& edge : edges) edge = {moved(edge.child), moved(edge.parent)};
  return edges;
}

// Reduces each slice up to the root, and broadcasts it down again. Each edge comes after those
// below it, and `adjust` may change how it carries slices. Returns when each member has the last
// sum.
template <class Adjust>
Frontier reduce_and_broadcast(const Operation& operation, const std::vector<Edge>& edges,
                              const Portion& data, uint32_t first_stream, Adjust adjust) {
  Communicator& communicator = operation.communicator;
  WorkloadGraph& graph = communicator.graph();
  const Bytes slice = pipeline_slice(data.size, operation.method());
  Group group = operation.group;
  // A slice on its way down must not wait for the window of one on its way up, so each way is a
  // stream of its own.
  const auto connect = [&](uint32_t from, uint32_t to, bool is_up) {
    PipeSettings pipe_settings = communicator.pipe_settings(group.ranks[from], group.ranks[to]);
    adjust(from, to, is_up, pipe_settings);
    group.stream = first_stream + (is_up ? 0 : 1);
    return communicator.pipe(group, from, to, {{data.offset, data.size, is_up}, slice},
                             pipe_settings);
  };
  struct Node {
    std::vector<StepId> from_children;
    std::vector<StepId> to_children;
    StepId passed_up = kNoStep;
    StepId passed_down = kNoStep;
  };
  std::map<uint32_t, Node> nodes;

  std::vector<Pipe> ups;
  ups.reserve(edges.size());
  for (const auto& [child, parent] : edges) {
    Pipe& up = ups.emplace_back(connect(child, parent, true));
    up.feed(operation.ready[child]);
    up.feed(graph.join_each(nodes[child].from_children), Pace::behind(0));
    nodes[child].passed_up = up.passed_on();
    nodes[parent].from_children.push_back(up.arrived());
  }
  const uint32_t root = edges.back().parent;
  Frontier has = operation.ready;
  has[root] = graph.join_each(nodes[root].from_children);
  std::vector<Pipe> downs;
  downs.reserve(edges.size());
  for (size_t i = edges.size(); i-- > 0;) {
    const auto [child, parent] = edges[i];
    Pipe& down = downs.emplace_back(connect(parent, child, false));
    down.feed(has[parent], Pace::behind(0));
    has[child] = down.arrived();
    nodes[parent].to_children.push_back(down.passed_on());
  }

  // A member has room for a slice once it has passed on the one a window earlier. Otherwise the
  // leaves would run far ahead, and take link time from the slices that the root is waiting for.
  for (auto& [member, node] : nodes) node.passed_down = graph.join_each(node.to_children);
  nodes[root].passed_up = nodes[root].passed_down;
  for (size_t i = 0; i < edges.size(); ++i) {
    ups[i].hold_back(nodes[edges[i].parent].passed_up);
    ups[i].open_window(operation.ready[edges[i].parent]);
  }
  for (size_t i = 0; i < edges.size(); ++i) {
    const uint32_t child = edges[edges.size() - 1 - i].child;
    downs[i].hold_back(nodes[child].passed_down);
    downs[i].open_window(operation.ready[child]);
  }
  return has;
}

Frontier reduce_and_broadcast(const Operation& operation, const std::vector<Edge>& edges,
                              const Portion& data, uint32_t first_stream) {
  return reduce_and_broadcast(operation, edges, data, first_stream, [](auto&&...) {});
}

// Each of two trees over all the members takes half the data. Shifting by one makes every inner
// member of one a leaf of the other.
Frontier bare_double_tree(const Operation& operation) {
  const uint32_t members = operation.group.size();
  const auto run = [&](uint32_t shift) {
    const auto member_at = [&](uint32_t place) { return (place - 1 + shift) % members; };
    std::vector<Edge> edges;
    add_subtree(0, members, edges);
    for (Edge& edge : edges) edge = {member_at(edge.child), member_at(edge.parent)};
    return reduce_and_broadcast(operation, edges, operation.data.part(2, shift), 2 * shift);
  };
  MemberWaits done(members);
  done.add(run(0));
  done.add(run(1));
  return done.join(operation.communicator.graph());
}

constexpr uint32_t kTreeStreams = 2;
constexpr uint32_t kNvlsStreams = 4;

}  // namespace

// NCCL's is a chain inside each host, whose head is a node of one of the two trees.
Frontier double_tree_all_reduce(const Operation& operation) {
  const Method& method = operation.method();
  if (method.is_ideal()) return bare_double_tree(operation);
  const std::vector<std::vector<uint32_t>> hosts = members_by_host(operation);
  std::vector<Edge> edges;
  for (const std::vector<uint32_t>& chain : hosts) {
    for (size_t i = chain.size() - 1; i > 0; --i) edges.push_back({chain[i], chain[i - 1]});
  }
  const bool is_second = operation.group.channel / method.channels_in_tree % 2 == 1;
  for (const auto& [child, parent] : host_tree(static_cast<uint32_t>(hosts.size()), is_second))
    edges.push_back({hosts[child].front(), hosts[parent].front()});
  return operation.receive(reduce_and_broadcast(operation, edges, operation.data, kTreeStreams),
                           std::min(method.slice, operation.data.size));
}

// Each GPU is the head of a share of the data. NVSwitch adds that share up for it, a tree along its
// rail adds the hosts' sums, and NVSwitch copies the result to all.
//
// The fast domain has only messages from one GPU to another. So one from the head's neighbour
// stands for the switch's read of all the GPUs, and one back for its copies. That loads each GPU's
// links as NVLS does: with the whole and with one share, each way.
Frontier nvls_all_reduce(const Operation& operation) {
  const std::vector<std::vector<uint32_t>> hosts = members_by_host(operation);
  const auto heads = static_cast<uint32_t>(hosts.front().size());
  const CommunicatorSettings& settings = operation.communicator.settings();
  const double efficiency = settings.calibration ? settings.calibration->nvls_efficiency : 1;
  const auto adjust = [&](uint32_t from, uint32_t to, bool is_up, PipeSettings& pipe_settings) {
    const std::vector<RankId>& ranks = operation.group.ranks;
    if (settings.host_of(ranks[from]) != settings.host_of(ranks[to]) || !pipe_settings.stage)
      return;
    const uint32_t shares = is_up ? heads : 1;
    pipe_settings.wire_ratio = shares / efficiency;
    pipe_settings.stage->rate = pipe_settings.stage->rate / shares;
  };
  const std::vector<Edge> between_hosts =
      host_tree(static_cast<uint32_t>(hosts.size()), operation.group.channel % 2 == 1);
  Group group = operation.group;
  group.nic = group.channel / 2;
  const Operation on_nic{operation.communicator, group, operation.data, operation.ready};
  MemberWaits shares(hosts.size());
  for (uint32_t head = 0; head < heads; ++head) {
    const uint32_t neighbour = (head + 1) % heads;
    std::vector<Edge> edges;
    edges.reserve(hosts.size() + between_hosts.size());
    for (const std::vector<uint32_t>& gpus : hosts) edges.push_back({gpus[neighbour], gpus[head]});
    for (const auto& [child, parent] : between_hosts)
      edges.push_back({hosts[child][head], hosts[parent][head]});
    const Frontier has =
        reduce_and_broadcast(on_nic, edges, operation.data.part(heads, head), kNvlsStreams, adjust);
    for (uint32_t host = 0; host < hosts.size(); ++host)
      shares.add(host, has[hosts[host][neighbour]]);
  }
  // Every GPU of a host needs every share.
  const Frontier all_shares = shares.join(operation.communicator.graph());
  Frontier done(group.size());
  for (uint32_t host = 0; host < hosts.size(); ++host) {
    for (const uint32_t gpu : hosts[host]) done[gpu] = all_shares[host];
  }
  return operation.receive(std::move(done),
                           std::min(operation.method().slice * heads, operation.data.size));
}

}  // namespace weir
