#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "weir/core/event.h"
#include "weir/core/workload/plan.h"

namespace weir {

struct FlowRecord {
  QpId qp;  // the fabric's number
  uint32_t iteration;
  Bytes size;
  Time start;
  Time end = kNever;
};

// What a job needs from the run that it is part of.
class JobHost {
 public:
  virtual void post(Time now, QpId qp, Bytes size) = 0;
  virtual void job_finished(Time now) = 0;

 protected:
  ~JobHost() = default;
};

// One workload under way: it starts each step of its graph when the steps before it are done.
class Job : Pinned {
 public:
  Job(const WorkloadSpec& spec, const TrafficPlan::Workload& plan, Scheduler& scheduler,
      JobHost& host);

  void start(Time now);
  void schedule_start() { alarm_.ring_by(spec_.start); }
  // Returns the size that the message was sent with.
  Bytes delivered(Time now, QpId sender);
  void acknowledged(Time now, QpId sender);
  void ring(Time now);

  const WorkloadSpec& spec() const { return spec_; }
  const std::vector<FlowRecord>& flows() const { return records_; }
  Time started_at() const { return started_at_; }
  Time finished_at() const { return finished_at_; }
  // Whether time alone will move it on.
  bool is_sleeping() const { return started_at_ == kNever || !sleepers_.empty(); }
  Bytes total_bytes() const { return bytes_per_iteration_ * spec_.iterations; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // The transfers that a queue pair has been given, linked through `next_posted_`.
  struct Posted {
    StepId undelivered = kNone;
    StepId unacknowledged = kNone;
    StepId last = kNone;
  };
  struct FlowProgress {
    uint32_t record = kNone;
    Bytes acknowledged;
  };
  using Sleeper = std::pair<Time, StepId>;

  void start_iteration(Time now);
  void start_step(Time now, StepId id);
  void release_successors(Time now, StepId id);
  void finish_step(Time now);

  const WorkloadSpec& spec_;
  const WorkloadGraph& graph_;
  QpId first_qp_;
  JobHost& host_;
  Alarm<Job> alarm_;

  std::vector<uint32_t> successors_begin_;  // by step, into `successors_`
  std::vector<StepId> successors_;
  Bytes bytes_per_iteration_;

  uint32_t iteration_ = 0;
  size_t unfinished_steps_ = 0;
  Time started_at_ = kNever;
  Time finished_at_ = kNever;
  std::vector<uint32_t> waiting_for_;
  std::vector<StepId> next_posted_;
  std::vector<Posted> posted_;
  std::vector<FlowProgress> progress_;
  std::priority_queue<Sleeper, std::vector<Sleeper>, std::greater<>> sleepers_;
  std::vector<FlowRecord> records_;
};

}  // namespace weir
