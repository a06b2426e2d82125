#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "weir/core/workload/flow_record.h"
#include "weir/core/workload/graph.h"

namespace weir {

// Bytes of a flow that have arrived, but of which no ACK has told.
struct FlowCredit {
  FlowId flow;
  Bytes size;
  Time start = kNever;
  Time end = kNever;  // kNever: an ACK is yet to come
};

// What a job's flows and requests took. Each has a place of its own, to which one host writes at a
// time.
class JobRecords {
 public:
  JobRecords(const WorkloadGraph& graph, QpId first_qp) : graph_(graph), first_qp_(first_qp) {}

  void begin_iteration(uint32_t iteration);
  // Adds copies of the last so many, which took `span` together.
  void repeat(uint32_t iterations, Time span, uint32_t times);

  void message_posted(Time now, FlowId flow) {
    FlowRecord& record = flows_[first_flow_ + flow];
    record.start = std::min(record.start, now);
  }
  void message_done(Time now, FlowId flow, Bytes size) {
    FlowRecord& record = flows_[first_flow_ + flow];
    record.delivered += size;
    record.end = now;
  }
  void credit(std::span<const FlowCredit> credits) { apply(credits, flows_); }
  void request_started(Time now, uint32_t request) {
    requests_[first_request_ + request].start = now;
  }
  void request_ended(Time now, uint32_t request) { requests_[first_request_ + request].end = now; }

  // Those that have started, in that order. The credits are to flows of this iteration.
  std::vector<FlowRecord> flows(std::span<const FlowCredit> credits) const;
  std::vector<Time> request_latencies() const;

 private:
  struct Request {
    Time start = kNever;
    Time end = kNever;
  };

  void apply(std::span<const FlowCredit> credits, std::vector<FlowRecord>& records) const;

  const WorkloadGraph& graph_;
  QpId first_qp_;
  std::vector<FlowRecord> flows_;  // whose `end` is that of their last message so far
  size_t first_flow_ = 0;          // of this iteration
  std::vector<Request> requests_;
  size_t first_request_ = 0;
};

}  // namespace weir
