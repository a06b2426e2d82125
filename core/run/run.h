#pragma once

#include <deque>
#include <functional>
#include <list>

#include "weir/core/results/progress.h"
#include "weir/core/results/queue_recorder.h"
#include "weir/core/results/result.h"
#include "weir/core/run/control_loop.h"
#include "weir/core/run/fault_injector.h"
#include "weir/core/workload/job.h"

namespace weir {

// Hears of each message, for a backend whose messages have contents.
class TransferListener : Pinned {
 public:
  virtual ~TransferListener() = default;
  virtual void posted(QpId sender, StepId step, Bytes size) = 0;
  virtual void delivered(QpId sender) = 0;
  virtual void acknowledged(QpId sender) = 0;
};

// One scenario on one backend, from the first packet to the result. The backend runs its event
// loop after start(), until this stops it: when every workload is done, at the scenario's stop, or
// when the run has failed.
class Run final : MessageListener, JobHost {
 public:
  Run(const Scenario& scenario, const TrafficPlan& plan, Backend& backend, ControlPlane& plane);

  // Starts all but the jobs. The caller starts each of those that follow no other.
  void start(ProgressListener on_progress);
  void fail(Time now, const std::string& why);
  void end(Time now);
  bool has_ended() const { return ended_at_ != kNever; }
  RunResult result();

  // It then goes on when the workloads are done or have failed, until end() or fail().
  void keep_open() {
    is_open_ = true;
    control_.never_rest();
  }
  // For a run whose logs nobody will read, since they are the part of it that grows.
  void only_count_changes() { control_.only_count_changes(); }
  void listen_to_transfers(TransferListener& listener) { transfers_ = &listener; }
  const std::string& failure() const { return failure_; }
  // Its `at` counts from now.
  void inject(Time now, Fault fault);
  void lift_injected_faults(Time now);
  // After the scenario's policy has been changed, and the controller replaced.
  void follow_policy(Time now);

  Fabric& fabric() { return fabric_; }
  std::deque<Job>& jobs() { return jobs_; }
  void ring(Time now);

 private:
  void delivered(Time now, QpId sender, Bytes size) override;
  void acknowledged(Time now, QpId sender) override;
  void failed(Time now, QpId sender, const std::string& why) override;
  void post(Time now, QpId qp, StepId step, Bytes size) override;
  void job_finished(Time now, const Job& job) override;
  void job_deadlocked(Time now, const Job& job) override;

  void fail_workloads(Time now, const std::string& why);
  void check_for_stall(Time now);
  std::string describe(QpId qp) const;
  std::string describe_causes(QpId qp);

  const Scenario& scenario_;
  const TrafficPlan& plan_;
  Scheduler& scheduler_;
  Fabric fabric_;
  Watchdog watchdog_;
  ControlLoop control_;
  FaultInjector faults_;
  QueueRecorder recorder_;
  Alarm<Run> alarm_;
  std::deque<Job> jobs_;
  std::vector<Job*> job_of_qp_;
  size_t unfinished_jobs_;
  Bytes total_bytes_;
  ProgressListener on_progress_;
  TransferListener* transfers_ = nullptr;
  std::list<Fault> injected_;
  bool is_open_ = false;

  Bytes received_at_last_progress_;
  Time last_progress_;
  Time ended_at_ = kNever;
  std::string failure_;
  uint64_t queue_pair_errors_ = 0;
};

}  // namespace weir
