#include "weir/core/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/metrics/summarise.h"

namespace weir {
namespace {

constexpr size_t kQueuesKept = 16;
constexpr size_t kStalledFlowsNamed = 4;
// Time is 63 bits of picoseconds, about 106 days. This leaves room for any one delay on top.
constexpr Time kLongestRun = 1_s * 86400 * 30;

// Longer than any silence of a healthy run: all of a queue pair's retries, twice over, or a frame
// at the lowest rate that can be set.
Time stall_bound(const TransportSettings& transport) {
  return std::max(1_s, transport.timeout * (2 * (int64_t{transport.retries} + 1)));
}

}  // namespace

Run::Run(const Scenario& scenario, const TrafficPlan& plan, Backend& backend, ControlPlane& plane)
    : scenario_(scenario),
      plan_(plan),
      scheduler_(backend.scheduler()),
      plane_(plane),
      fabric_(scenario, plan.queue_pairs, backend, *this),
      control_(scenario, fabric_, scheduler_, plane),
      recorder_(scenario, fabric_),
      alarm_(scheduler_, *this),
      unfinished_jobs_(scenario.workloads.size()),
      coming_faults_(scenario.faults.begin(), scenario.faults.end()),
      next_record_(recorder_.period()) {
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    const TrafficPlan::Workload& workload = plan.workloads[i];
    Job& job = jobs_.emplace_back(scenario.workloads[i], workload, scheduler_,
                                  static_cast<JobHost&>(*this));
    job_of_qp_.insert(job_of_qp_.end(), workload.graph.connections().size() * 2, &job);
    total_bytes_ += job.total_bytes();
  }
  std::ranges::stable_sort(coming_faults_, {}, &Fault::at);
}

void Run::start(ProgressListener on_progress) {
  on_progress_ = std::move(on_progress);
  alarm_.ring_by(Time());
  control_.start();
}

void Run::ring(Time now) {
  for (; !coming_faults_.empty() && coming_faults_.front().at <= now; coming_faults_.pop_front()) {
    inject(coming_faults_.front());
  }
  if (next_record_ <= now) {
    recorder_.sample();
    next_record_ = now + recorder_.period();
    check_for_stall(now);
    const double share_done = fabric_.transport_counters().acknowledged.over(total_bytes_);
    if (on_progress_) on_progress_({now, share_done});
  }
  alarm_.ring_by(coming_faults_.empty() ? next_record_
                                        : std::min(next_record_, coming_faults_.front().at));
}

void Run::inject(const Fault& fault) {
  if (fault.kind == Fault::Kind::link_down) {
    fabric_.take_down(fault.link_end);
    plane_.link_went_down(fault.link_end);
    return;
  }
  for (const PortId end : {fault.link_end, far_port(fault.link_end)}) {
    fabric_.port(end).set_loss(fault.probability, fault.frames);
  }
}

void Run::check_for_stall(Time now) {
  if (now > kLongestRun) fail(now, "the run passed 30 days of virtual time, which is the limit");
  const uint64_t packets = fabric_.transport_counters().packets_accepted;
  if (std::exchange(packets_at_last_progress_, packets) != packets ||
      std::ranges::any_of(jobs_, &Job::is_sleeping)) {
    last_progress_ = now;
  }
  if (now - last_progress_ < stall_bound(scenario_.transport)) return;

  std::vector<std::string> waiting;
  size_t count = 0;
  for (const Job& job : jobs_) {
    for (const FlowRecord& flow : job.flows()) {
      if (flow.end == kNever && count++ < kStalledFlowsNamed) waiting.push_back(describe(flow.qp));
    }
  }
  fail(now, fmt::format("the run stalled: no packet arrived for {}, and {} flows wait: {}{}",
                        approximately(now - last_progress_), count, fmt::join(waiting, ", "),
                        count > waiting.size() ? " and more" : ""));
}

std::string Run::describe(QpId qp) const {
  const QueuePairSpec& spec = plan_.queue_pairs[qp];
  return fmt::format("{} to {} in workload '{}'", scenario_.topology.owner_name(spec.nic),
                     scenario_.topology.owner_name(spec.peer_nic), job_of_qp_[qp]->spec().name);
}

void Run::post(Time now, QpId qp, Bytes size) { fabric_.transport(qp).post(now, size); }

void Run::delivered(Time now, QpId sender, Bytes size) {
  const Bytes sent = job_of_qp_[sender]->delivered(now, sender);
  if (sent != size) {
    failed(now, sender,
           fmt::format("a message of {} bytes arrived as {}", sent.count(), size.count()));
  }
}

void Run::acknowledged(Time now, QpId sender) { job_of_qp_[sender]->acknowledged(now, sender); }

void Run::failed(Time now, QpId sender, const std::string& why) {
  const std::string drops = describe_drops(scenario_.topology, fabric_);
  fail(now, fmt::format("the queue pair from {} failed: {}{}{}", describe(sender), why,
                        drops.empty() ? "" : ". ", drops));
}

void Run::job_finished(Time now) {
  if (--unfinished_jobs_ == 0) end(now);
}

void Run::fail(Time now, const std::string& why) {
  if (failure_.empty()) failure_ = why;
  end(now);
}

void Run::end(Time now) {
  ended_at_ = std::min(ended_at_, now);
  scheduler_.stop();
}

RunResult Run::result() {
  RunResult result;
  result.failure = failure_;
  result.duration = ended_at_;
  summarise_jobs(scenario_, plan_, jobs_, result);
  summarise_fabric(scenario_, fabric_, result);
  result.controller_rounds = control_.rounds();
  result.decisions = control_.applied();
  recorder_.sample();
  result.queues = recorder_.deepest(kQueuesKept);
  if (result.valid() && !coming_faults_.empty()) {
    result.warnings.push_back(fmt::format("the workloads ended at {}, before the fault at {}",
                                          approximately(ended_at_),
                                          approximately(coming_faults_.front().at)));
  }
  return result;
}

}  // namespace weir
