#include "weir/core/switch/aggregation.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/transport/reduction/reduction_transport.h"

namespace weir {

Aggregation::Aggregation(const Scenario& scenario, const TrafficPlan& plan,
                         std::deque<Switch>& switches)
    : topology_(scenario.topology),
      tree_of_(plan.queue_pairs.size() / 2, kNoTree),
      member_of_(tree_of_.size()) {
  for (const TrafficPlan::Tree& planned : plan.trees) {
    Tree& tree = trees_.emplace_back();
    for (const QpId qp : planned.members) {
      member_of_[qp / 2] = static_cast<uint32_t>(tree.members.size());
      tree.members.push_back(qp);
      tree.nics.push_back(plan.queue_pairs[qp].nic);
      tree_of_[qp / 2] = static_cast<uint32_t>(trees_.size() - 1);
    }
  }
  share_memory(scenario, plan);
  for (Switch& each : switches) others_.push_back(std::exchange(each.forwarding, this));
}

// A workload's trees share its memory evenly, in the switch where most of them meet.
void Aggregation::share_memory(const Scenario& scenario, const TrafficPlan& plan) {
  Routing healthy(topology_);
  std::map<std::pair<size_t, NodeId>, int64_t> sharing;
  std::vector<std::map<NodeId, TreeBranch>> shapes;
  for (uint32_t id = 0; id < trees_.size(); ++id) {
    for (const auto& [node, branch] :
         shapes.emplace_back(span_tree(topology_, healthy, trees_[id].nics, id)))
      ++sharing[{plan.trees[id].workload, node}];
  }
  for (uint32_t id = 0; id < trees_.size(); ++id) {
    const TrafficPlan::Tree& planned = plan.trees[id];
    int64_t most = 1;
    for (const auto& [node, branch] : shapes[id])
      most = std::max(most, sharing[{planned.workload, node}]);
    const Bytes least = scenario.transport.mtu * 2 * most;
    if (planned.switch_memory < least) {
      throw InputError(
          fmt::format("{} trees of workload '{}' meet in one switch; raise its switch_memory to {}",
                      most, scenario.workloads[planned.workload].name, to_string(least)));
    }
    trees_[id].window = static_cast<uint32_t>(planned.switch_memory.count() / least.count());
  }
}

std::optional<uint32_t> Aggregation::window_of(QpId qp) const {
  if (tree_of_[qp / 2] == kNoTree || qp % 2 != 0) return std::nullopt;
  return trees_[tree_of_[qp / 2]].window;
}

void Aggregation::lay_out(uint32_t id, Routing& routing) {
  Tree& tree = trees_[id];
  tree.nodes.clear();
  for (auto& [node, branch] : span_tree(topology_, routing, tree.nics, id))
    tree.nodes[node] = {std::move(branch)};
  tree.is_whole = std::ranges::all_of(
      tree.nics, [&](PortId nic) { return tree.nodes.contains(topology_.neighbour(nic)); });
}

void Aggregation::forward(Time now, const Packet& packet, SwitchPort& ingress) {
  Switch& owner = ingress.owner();
  const uint32_t id = packet.kind == PacketKind::data ? tree_of_[packet.qp / 2] : kNoTree;
  if (id == kNoTree) {
    Forwarding* other = others_[owner.node - topology_.host_count()];
    return other != nullptr ? other->forward(now, packet, ingress)
                            : ingress.forward(now, packet, owner.route(packet));
  }
  ingress.consume(now, packet);
  Tree& tree = trees_[id];
  if (!tree.is_whole) lay_out(id, owner.routing);
  if (!tree.is_whole) return ingress.drop(packet, DropReason::no_route);
  add_up(now, packet, tree, tree.nodes.at(owner.node), ingress);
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
