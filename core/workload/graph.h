// A workload is a graph of transfers and delays, each of which waits for others.
#pragma once

#include <cstdint>
#include <vector>

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

using StepId = uint32_t;
using FlowId = uint32_t;
inline constexpr FlowId kNoFlow = UINT32_MAX;

// A graph's queue pairs are numbered from 0, and both ends of a connection can send.
struct Connection {
  NodeId from;
  NodeId to;
  uint32_t rail;  // which of each host's NICs, counted round
};

// The transfers that results report as one: from the first one's start to the last one's ACK.
struct Flow {
  QpId qp;
  Bytes size;
};

struct Step {
  static constexpr QpId kDelay = UINT32_MAX;

  int64_t amount;  // bytes, or picoseconds of delay
  QpId qp;
  FlowId flow;

  bool is_delay() const { return qp == kDelay; }
};

struct Dependency {
  StepId first;
  StepId then;
};

class WorkloadGraph {
 public:
  // Returns the queue pair at `from`; far_qp() of it sends the other way.
  QpId connect(NodeId from, NodeId to, uint32_t rail = 0);
  FlowId add_flow(QpId qp);
  // At most kLargestMessage. A transfer with no flow is control traffic.
  StepId add_transfer(QpId qp, Bytes size, FlowId flow);
  StepId add_delay(Time duration);
  // `then` starts once `first` has reached its receiver or, if a delay, has passed.
  void order(StepId first, StepId then) { dependencies_.push_back({first, then}); }

  // A flow of any size on a connection of its own, `start` after the workload begins.
  void add_lone_flow(NodeId from, NodeId to, Bytes size, Time start);

  const std::vector<Connection>& connections() const { return connections_; }
  const std::vector<Flow>& flows() const { return flows_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Dependency>& dependencies() const { return dependencies_; }

 private:
  std::vector<Connection> connections_;
  std::vector<Flow> flows_;
  std::vector<Step> steps_;
  std::vector<Dependency> dependencies_;
};

// How nccl-tests would rate one iteration: algbw is `size` over the time, and busbw is
// `bus_factor` times that.
struct BandwidthBasis {
  Bytes size;
  double bus_factor = 1;
};

// One kind of traffic, with its parameters.
class Pattern {
 public:
  virtual ~Pattern() = default;
  virtual WorkloadGraph build() const = 0;
  // Upper bounds that cost nothing to work out, so that a huge graph is refused unbuilt.
  virtual double step_bound() const = 0;
  virtual double byte_bound() const = 0;
  virtual BandwidthBasis bandwidth_basis() const = 0;
};

}  // namespace weir
