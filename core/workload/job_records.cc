#include "weir/core/workload/job_records.h"

#include <utility>

namespace weir {

JobRecords::JobRecords(const WorkloadGraph& graph, QpId first_qp)
    : graph_(graph), first_qp_(first_qp), computed_(graph.computing_ranks()) {}

void JobRecords::begin_iteration(uint32_t iteration) {
  first_flow_ = flows_.size();
  for (const Flow& flow : graph_.flows())
    flows_.push_back({first_qp_ + flow.qp, iteration, flow.size});
  first_request_ = requests_.size();
  requests_.resize(first_request_ + graph_.request_count());
}

void JobRecords::end_iteration() {
  Time longest;
  for (Time& time : computed_) longest = std::max(longest, std::exchange(time, Time()));
  compute_time_ += longest;
}

std::vector<FlowRecord> JobRecords::flows(std::span<const Bytes> unacknowledged) const {
  std::vector<FlowRecord> started = flows_;
  for (size_t flow = 0; flow < unacknowledged.size(); ++flow)
    started[first_flow_ + flow].delivered += unacknowledged[flow];
  std::erase_if(started, [](const FlowRecord& record) { return record.start == kNever; });
  std::ranges::stable_sort(started, {}, &FlowRecord::start);
  return started;
}

std::vector<Time> JobRecords::request_latencies() const {
  std::vector<Time> latencies;
  for (const auto& [start, end] : requests_) {
    if (end != kNever) latencies.push_back(end - start);
  }
  return latencies;
}

}  // namespace weir
