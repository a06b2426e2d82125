#pragma once

#include <deque>
#include <map>

#include "weir/core/switch/switch_port.h"
#include "weir/core/topology/reduction_tree.h"

namespace weir {

// The switches' part in in-network all-reduces. Each switch of a tree adds up one packet from each
// child and sends one to its parent, and the root's goes back down to every member. It all happens
// in slots of the switches' own memory, at line rate.
class Aggregation final : public Forwarding {
 public:
  // It takes over the switches' forwarding, and passes all other packets on to what they had.
  Aggregation(std::span<const ReductionTreeConfig> trees, size_t connections,
              std::deque<Switch>& switches);

  // After a link has changed. A tree that has been used keeps its shape.
  void follow_routes();
  void forward(Time now, const Packet& packet, SwitchPort& ingress) override;

 private:
  static constexpr uint32_t kNoTree = UINT32_MAX;

  struct Slot {
    uint64_t number = 0;
    std::vector<bool> has_heard;  // from each child
    size_t heard = 0;
    bool has_result = false;
    // For each child and then the parent: its copy has left when that queue has sent so much.
    std::vector<Bytes> gone_by{};
  };

  struct Node {
    TreeBranch branch;
    // Twice the window, since a result is kept until every member is known to have it.
    std::vector<Slot> slots{};
  };

  struct Tree : ReductionTreeConfig {
    std::map<NodeId, Node> nodes{};  // each is touched only by its own switch
    bool is_whole = false;
  };

  void add_up(Time now, Packet packet, const Tree& tree, Node& node, SwitchPort& ingress);
  static void send_once(Time now, const Packet& packet, SwitchPort& port, Bytes& gone_by);
  void send_down(Time now, Packet packet, const Tree& tree, Switch& at, TreeBranch::Child child,
                 Bytes& gone_by);

  Routing& routing_;
  const Topology& topology_;
  std::vector<Tree> trees_;
  std::vector<uint32_t> tree_of_;    // by connection
  std::vector<uint32_t> member_of_;  // likewise: its place in that tree
  std::vector<Forwarding*> others_;  // by switch
};

}  // namespace weir
