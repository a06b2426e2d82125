#include "weir/core/workload/job_records.h"

namespace weir {

void JobRecords::begin_iteration(uint32_t iteration) {
  first_flow_ = flows_.size();
  for (const Flow& flow : graph_.flows())
    flows_.push_back({first_qp_ + flow.qp, iteration, flow.size, kNever, Time()});
  first_request_ = requests_.size();
  requests_.resize(first_request_ + graph_.request_count());
}

void JobRecords::repeat(uint32_t iterations, Time span, uint32_t times) {
  const auto copy = [&](auto& records, size_t in_iteration, const auto& move_on) {
    const size_t count = in_iteration * iterations;
    records.reserve(records.size() + count * times);
    for (size_t left = count * times; left > 0; --left) {
      auto record = records[records.size() - count];
      if (record.start != kNever) record.start += span;
      record.end += span;
      move_on(record);
      records.push_back(record);
    }
  };
  copy(flows_, graph_.flows().size(), [&](FlowRecord& flow) { flow.iteration += iterations; });
  copy(requests_, graph_.request_count(), [](Request& /*request*/) {});
}

void JobRecords::apply(std::span<const FlowCredit> credits,
                       std::vector<FlowRecord>& records) const {
  for (const FlowCredit& credit : credits) {
    FlowRecord& record = records[first_flow_ + credit.flow];
    record.delivered += credit.size;
    record.start = std::min(record.start, credit.start);
    record.end = std::max(record.end, credit.end);
  }
}

std::vector<FlowRecord> JobRecords::flows(std::span<const FlowCredit> credits) const {
  std::vector<FlowRecord> started = flows_;
  apply(credits, started);
  std::erase_if(started, [](const FlowRecord& record) { return record.start == kNever; });
  for (FlowRecord& record : started) {
    if (record.delivered < record.size) record.end = kNever;
  }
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
