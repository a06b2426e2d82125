#pragma once

#include <functional>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

#include "weir/core/engine/scheduler.h"
#include "weir/core/random.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/workload/flow_record.h"

namespace weir {

class Job;

// What a job needs from the run that it is part of.
class JobHost {
 public:
  virtual void post(Time now, QpId qp, StepId step, Bytes size) = 0;
  virtual void job_finished(Time now, const Job& job) = 0;
  // Nothing of it is under way, and what is left waits in a circle.
  virtual void job_deadlocked(Time now, const Job& job) = 0;

 protected:
  ~JobHost() = default;
};

// One workload under way: it starts each step of its graph when the steps before it are done.
class Job : Pinned {
 public:
  Job(const WorkloadSpec& spec, const TrafficPlan::Workload& plan, RandomStream jitter_draws,
      Scheduler& scheduler, JobHost& host);

  void start_at(Time at);
  // Returns the size that the message was sent with.
  Bytes delivered(Time now, QpId sender);
  void acknowledged(Time now, QpId sender);
  void ring(Time now);

  const WorkloadSpec& spec() const { return spec_; }
  const PatternTraits& traits() const { return traits_; }
  const std::vector<FlowRecord>& flows() const { return records_; }
  const std::vector<Time>& request_latencies() const { return latencies_; }
  Time started_at() const { return started_at_; }
  Time finished_at() const { return finished_at_; }
  uint32_t iterations_done() const { return iteration_; }
  Time last_iteration_ended_at() const { return iteration_ended_at_; }
  // Over the iterations done, of whichever rank computed longest in each.
  Time compute_time() const { return compute_time_; }
  // Whether time alone will move it on.
  bool is_sleeping() const { return is_due_to_start_ || !sleepers_.empty(); }
  Bytes total_bytes() const { return bytes_per_iteration_ * spec_.iterations; }
  // Of its flows, which leave out control traffic.
  Bytes total_payload() const;
  // What has arrived of each flow that has not ended, by its place in flows(). The argument has
  // that of each sender's next message.
  std::unordered_map<size_t, Bytes> partly_delivered(std::span<const Bytes> of_next_messages) const;
  // The senders of the messages that have not begun, by the fabric's numbers, in the graph's order.
  std::vector<QpId> unstarted_transfers() const;

 private:
  static constexpr uint32_t kNoRecord = UINT32_MAX;

  // The transfers that a queue pair has been given, linked through `next_posted_`.
  struct Posted {
    StepId undelivered = kNoStep;
    StepId unacknowledged = kNoStep;
    StepId last = kNoStep;
  };
  struct FlowProgress {
    uint32_t record = kNoRecord;
    Bytes acknowledged;
  };
  using Sleeper = std::pair<Time, StepId>;

  void start_iteration(Time now);
  void start_step(Time now, StepId id);
  void start_transfer(Time now, StepId id);
  void release_successors(Time now, StepId id);
  void finish_step(Time now);

  const WorkloadSpec& spec_;
  const WorkloadGraph& graph_;
  PatternTraits traits_;
  QpId first_qp_;
  RandomStream jitter_draws_;
  JobHost& host_;
  Alarm<Job> alarm_;

  std::vector<uint32_t> successors_begin_;  // by step, into `successors_`
  std::vector<StepId> successors_;
  Bytes bytes_per_iteration_;

  bool is_due_to_start_ = false;
  uint32_t iteration_ = 0;
  size_t unfinished_steps_ = 0;
  size_t steps_under_way_ = 0;
  Time started_at_ = kNever;
  Time iteration_ended_at_ = kNever;
  Time finished_at_ = kNever;
  std::vector<uint32_t> waiting_for_;
  std::vector<StepId> next_posted_;
  std::vector<Posted> posted_;
  std::vector<FlowProgress> progress_;
  std::priority_queue<Sleeper, std::vector<Sleeper>, std::greater<>> sleepers_;

  std::vector<FlowRecord> records_;
  std::vector<Time> request_starts_;
  std::vector<Time> latencies_;
  std::unordered_map<RankId, Time> computed_;  // in this iteration
  Time compute_time_;
};

}  // namespace weir
