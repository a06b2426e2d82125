#pragma once

#include <deque>

#include "weir/sdn-controller/flow_tables.h"
#include "weir/sdn-controller/ovs/queue_table.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// Runs a fabric of OVS bridges: paths over OpenFlow, and thresholds through OVSDB.
class Controller {
 public:
  Controller(std::filesystem::path run_folder, const Topology& topology, const Policy& policy,
             std::span<const QueuePairSpec> queue_pairs);

  // Answers the calls in protocol.h.
  Json handle(const std::string& method, const Json& params);

 private:
  void install_flows();

  std::filesystem::path run_folder_;
  const Topology& topology_;
  std::span<const QueuePairSpec> queue_pairs_;
  Routing routing_;
  std::vector<std::set<FlowRule>> installed_;
  QueueTable queues_;
  std::unique_ptr<Tuner> tuner_;
  std::deque<std::vector<Decision>> uncommitted_;
};

}  // namespace weir::sdn
