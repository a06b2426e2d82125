#pragma once

#include <span>
#include <vector>

#include <algorithm>
#include "weir/core/workload/flow_record.h"
#include "weir/core/workload/graph.h"

namespace weir {

// What a job's flows and requests took, and what its ranks computed. Each has a place of its own,
// to which one host writes at a time.
class JobRecords {
 public:
  JobRecords(const WorkloadGraph& graph, QpId first_qp);

  void begin_iteration(uint32_t iteration);
  void end_iteration();

  void transfer_started(Time now, FlowId flow) {
    FlowRecord& record = flows_[first_flow_ + flow];
    record.start = std::min(record.start, now);
  }
  void transfer_acknowledged(Time now, FlowId flow, Bytes size) {
    FlowRecord& record = flows_[first_flow_ + flow];
    if ((record.delivered += size) == record.size) record.end = now;
  }
  void request_started(Time now, uint32_t request) {
    requests_[first_request_ + request].start = now;
  }
  void request_ended(Time now, uint32_t request) { requests_[first_request_ + request].end = now; }
  void computed(RankId rank, Time duration) { computed_[rank] += duration; }

  // Those that have started, in that order. `unacknowledged` has what else has arrived of each flow
  // of this iteration.
  std::vector<FlowRecord> flows(std::span<const Bytes> unacknowledged = {}) const;
  std::vector<Time> request_latencies() const;
  // Over the iterations that have ended, of whichever rank computed longest in each.
  Time compute_time() const { return compute_time_; }

 private:
  struct Request {
    Time start = kNever;
    Time end = kNever;
  };

  const WorkloadGraph& graph_;
  QpId first_qp_;
  std::vector<FlowRecord> flows_;
  size_t first_flow_ = 0;  // of this iteration
  std::vector<Request> requests_;
  size_t first_request_ = 0;
  std::vector<Time> computed_;  // by rank, in this iteration
  Time compute_time_;
};

}  // namespace weir
