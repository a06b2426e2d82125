#include "weir/core/switch/aggregation.h"

#include "weir/core/switch/reduction_header.h"

namespace weir {

Aggregation::Aggregation(std::span<const ReductionTreeConfig> trees, size_t connections,
                         std::deque<Switch>& switches)
    : routing_(switches.front().routing()),
      topology_(routing_.topology()),
      tree_of_(connections, kNoTree),
      member_of_(connections) {
  for (const ReductionTreeConfig& tree : trees) {
    for (uint32_t member = 0; member < tree.members.size(); ++member) {
      member_of_[tree.members[member] / 2] = member;
      tree_of_[tree.members[member] / 2] = static_cast<uint32_t>(trees_.size());
    }
    trees_.push_back({tree});
  }
  for (Switch& each : switches) {
    others_.push_back(each.forwarding() != nullptr ? each.forwarding() : &each);
    each.set_forwarding(*this);
  }
  follow_routes();
}

void Aggregation::follow_routes() {
  for (uint32_t id = 0; id < trees_.size(); ++id) {
    Tree& tree = trees_[id];
    if (std::ranges::any_of(tree.nodes,
                            [](const auto& node) { return !node.second.slots.empty(); }))
      continue;
    tree.nodes.clear();
    for (auto& [node, branch] : span_tree(topology_, routing_, tree.nics, id))
      tree.nodes[node] = {std::move(branch)};
    tree.is_whole = std::ranges::all_of(
        tree.nics, [&](PortId nic) { return tree.nodes.contains(topology_.neighbour(nic)); });
  }
}

void Aggregation::forward(Time now, const Packet& packet, SwitchPort& ingress) {
  const NodeId at = ingress.owner().node();
  const uint32_t id =
      packet.kind == PacketKind::data && packet.qp != kNoQp ? tree_of_[packet.qp / 2] : kNoTree;
  if (id == kNoTree) return others_[at - topology_.host_count()]->forward(now, packet, ingress);
  ingress.consume(now, packet);
  Tree& tree = trees_[id];
  if (!tree.is_whole) return ingress.drop(packet, DropReason::no_route);
  add_up(now, packet, tree, tree.nodes.at(at), ingress);
}

void Aggregation::add_up(Time now, Packet packet, const Tree& tree, Node& node,
                         SwitchPort& ingress) {
  const auto [number, is_result] = packet.header<ReductionHeader>();
  const auto& [to_parent, children] = node.branch;
  const TreeBranch::Child sender{ingress.id(), topology_.joins_switches(ingress.id())
                                                   ? TreeBranch::kSwitch
                                                   : member_of_[packet.qp / 2]};
  const uint64_t index = number % (uint64_t{tree.window} * 2);
  if (node.slots.size() <= index) node.slots.resize(index + 1);
  Slot& slot = node.slots[index];
  if (number < slot.number) return;
  if (number > slot.number || slot.has_heard.empty()) {
    slot = {.number = number,
            .has_heard = std::vector<bool>(children.size()),
            .gone_by = std::vector<Bytes>(children.size() + 1)};
  }
  packet.ecn = Ecn::not_capable;
  Switch& at = ingress.owner();
  const auto child = static_cast<size_t>(std::ranges::find(children, sender) - children.begin());

  // A repeat means that something was lost: the result on its way down, or the sum on its way up.
  if (slot.has_result) {
    if (!is_result) send_down(now, packet, tree, at, sender, slot.gone_by[child]);
    return;
  }
  if (!is_result) {
    if (!slot.has_heard[child]) ++slot.heard;
    slot.has_heard[child] = true;
    if (slot.heard < children.size()) return;
    if (to_parent != kNoPort)
      return send_once(now, packet, at.port(to_parent), slot.gone_by.back());
  }
  slot.has_result = true;
  for (size_t i = 0; i < children.size(); ++i)
    send_down(now, packet, tree, at, children[i], slot.gone_by[i]);
}

// Every member repeats what it misses, and one copy that is still waiting answers them all.
void Aggregation::send_once(Time now, const Packet& packet, SwitchPort& port, Bytes& gone_by) {
  const EgressQueue& queue = port.queue(packet.priority);
  if (!queue.empty() && queue.sent() < gone_by) return;
  port.push(now, packet, packet.priority, nullptr);
  gone_by = queue.sent() + queue.depth();
}

void Aggregation::send_down(Time now, Packet packet, const Tree& tree, Switch& at,
                            TreeBranch::Child child, Bytes& gone_by) {
  SwitchPort& port = at.port(child.port);
  if (port.discards(packet.priority)) return port.drop(packet, DropReason::watchdog);
  packet.set_header(ReductionHeader{packet.header<ReductionHeader>().number, true});
  if (child.member != TreeBranch::kSwitch) {
    packet.destination = far_port(port.id());
    packet.qp = tree.members[child.member];
  }
  send_once(now, packet, port, gone_by);
}

}  // namespace weir
