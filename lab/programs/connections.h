#pragma once

#include <list>

#include "weir/core/run/run.h"
#include "weir/lab/testbed/testbed.h"
#include "weir/verbs/device/adapter.h"

namespace weir::lab {

// Plugs the hosts' RDMA devices into the fabric. Each pair of queue pairs that programs connect
// takes one of the plan's spare connections, and is from then on like any workload's to the NICs,
// the eBPF programs and the controller.
class ProgramConnections : Immovable {
 public:
  ProgramConnections(TrafficPlan& plan, Testbed& testbed, Run& run, const Engine& engine,
                     verbs::Observer& observer);
  ~ProgramConnections();

  verbs::Adapter& adapter(NodeId host);
  // Whether there are new ones, which the switches need rules for.
  bool take_changes() { return std::exchange(has_changes_, false); }

 private:
  class HostNetwork;
  class End;
  class Lease;

  std::unique_ptr<verbs::Attachment> attach(const verbs::Route& route);
  // Returns its first end.
  QpId connect(const verbs::Route& route, PortId nic, PortId peer_nic);
  QpId take_spare();
  bool has_workload(const verbs::Route& route) const;
  ClassId class_of(const verbs::Route& route) const;
  uint16_t source_port_of(const verbs::Route& route, PortId nic, PortId peer_nic);
  void release(QpId qp);
  End& end(QpId qp);
  Host& host_of(QpId qp);

  TrafficPlan& plan_;
  Testbed& testbed_;
  FrameContext& context_;
  const Topology& topology_;
  Run& run_;
  const Engine& engine_;
  QpId first_spare_;
  QpId next_spare_;
  std::vector<std::unique_ptr<End>> ends_;
  std::list<std::pair<Time, QpId>> closed_;  // oldest first; their frames may still be on their way
  std::map<std::pair<PortId, PortId>, uint64_t> made_between_;
  std::vector<std::unique_ptr<HostNetwork>> hosts_;
  bool has_changes_ = false;
};

}  // namespace weir::lab
