#pragma once

#include <deque>
#include <functional>
#include <list>

#include "weir/core/results/progress.h"
#include "weir/core/results/queue_recorder.h"
#include "weir/core/results/result.h"
#include "weir/core/run/command_runner.h"
#include "weir/core/run/control_loop.h"
#include "weir/core/run/fast_mode.h"
#include "weir/core/run/fault_injector.h"
#include "weir/core/workload/job.h"

namespace weir {

// Hears of each message, for a backend whose messages have contents.
class TransferListener : Immovable {
 public:
  virtual ~TransferListener() = default;
  virtual void posted(QpId sender, StepId step, uint32_t run, Bytes size) = 0;
  virtual void delivered(QpId sender) = 0;
  virtual void acknowledged(QpId sender) = 0;
};

// One scenario on one backend, from the first packet to the result. The backend runs its engine
// after start(), until this stops it: when every workload is done, at the scenario's stop, or
// when the run has failed.
class Run final : MessageListener, JobHost {
 public:
  Run(const Scenario& scenario, const TrafficPlan& plan, const Backend& backend,
      ControlPlane& plane, const FastStart& fast = {});

  // Starts all but the jobs.
  void start(ProgressListener on_progress);
  // Each that follows no other, at its time. A caller may start those itself instead.
  void start_jobs();
  void fail(Time now, const std::string& why);
  // The same, unless it is kept open.
  void fail_workloads(Time now, const std::string& why);
  void end(Time now);
  bool has_ended() const { return ended_at_ != kNever; }
  // A fast run may have been only a trial. Then this is how to begin again, and it has no result.
  std::optional<FastStart> second_start() const {
    return fast_ && !was_interrupted_ ? fast_->second_start() : std::nullopt;
  }
  RunResult result();

  // It then goes on when the workloads are done or have failed, until end() or fail().
  void keep_open() {
    is_open_ = true;
    control_.never_rest();
  }
  // From now on there is traffic of no workload, so the controller and the watchdog never rest.
  void expect_guests(Time now) {
    control_.never_rest();
    control_.wake(now);
  }
  // For a run whose logs nobody will read, since they are the part of it that grows.
  void only_count_changes() { control_.only_count_changes(); }
  void listen_to_transfers(TransferListener& listener) { transfers_ = &listener; }
  // These four are for real programs. The first comes before start().
  void run_commands_by(CommandRunner& runner) { commands_ = &runner; }
  void commands_ended(Time now, size_t workload) { jobs_[workload].commands_ended(now); }
  void connect(QpId qp, Transport& transport);
  // The queue pair has something to send.
  void activate(Time now, QpId qp);
  const std::string& failure() const { return failure_; }
  // Its `at` counts from now.
  void inject(Time now, Fault fault);
  void lift_injected_faults(Time now);
  // After the scenario's policy has been changed, and the controller replaced.
  void follow_policy(Time now);

  Fabric& fabric() { return fabric_; }
  std::deque<Job>& jobs() { return jobs_; }
  void on_timer(Time now);

 private:
  void sent(Time now, QpId sender) override { job_of_qp_[sender]->sent(now, sender); }
  void delivered(Time now, QpId sender, Bytes size) override;
  void acknowledged(Time now, QpId sender) override;
  void failed(Time now, QpId sender, const std::string& why) override;
  Scheduler& scheduler_of(NodeId host) override { return fabric_.scheduler_of(host); }
  void post(Time now, QpId qp, StepId step, uint32_t run, const Message& message) override;
  void send_frame(Time now, const GuestFrame& frame) override {
    fabric_.nic(frame.nic).send_guest(now, frame.packet);
  }
  bool may_send_trains(Time now, Bytes size) const override {
    return fast_ && fast_->may_send_trains(now, size);
  }
  void post_train(Time now, QpId qp, Bytes size, const TrainLimits& limits) override;
  uint32_t repeats_of(Time now, Job& job) override {
    return fast_ ? fast_->repeats_in_place_of_iteration(now, job) : 0;
  }
  void job_started(const Job& job) override;
  void run_commands(Time now, const Job& job) override;
  void job_finished(Time at, const Job& job) override;
  void job_deadlocked(Time at, const Job& job, const std::string& why) override;

  // A queue pair's failure reaches the coordinator a lookahead later.
  struct Failure final : Event {
    Failure(Run& owner, QpId qp, std::string reason)
        : run(owner), sender(qp), why(std::move(reason)) {}
    void fire(Time now) override;

    Run& run;
    QpId sender;
    std::string why;
  };

  struct Running {
    const Job* job;
    bool has_followers;
  };

  bool follows(const Job& later, const Job& job) const;
  Time horizon(Time now) const;
  void report_failure(Time now, QpId finder, QpId sender, const std::string& why);
  void count_next_failure();
  void check_progress(Time now);
  double share_done() const;
  void tell_progress(Time now);
  void check_for_stall(Time now, Bytes received, bool is_fast_domain_busy);
  std::string describe(QpId qp) const;
  std::string describe_causes(QpId qp);

  const Scenario& scenario_;
  const TrafficPlan& plan_;
  Engine& engine_;
  Fabric fabric_;
  Watchdog watchdog_;
  ControlLoop control_;
  FaultInjector faults_;
  QueueRecorder recorder_;
  Timer<Run> timer_;
  std::deque<Job> jobs_;
  std::optional<FastMode> fast_;
  std::vector<Job*> job_of_qp_;
  size_t unfinished_jobs_;
  std::vector<Running> running_jobs_;
  std::deque<Failure> failures_;
  ProgressListener on_progress_;
  TransferListener* transfers_ = nullptr;
  CommandRunner* commands_ = nullptr;
  std::list<Fault> injected_;
  bool is_open_ = false;
  bool was_interrupted_ = false;

  Time stall_bound_;
  Bytes received_at_last_progress_;
  Time last_progress_;
  Time next_check_;
  Time ended_at_ = kNever;
  std::string failure_;
  uint64_t queue_pair_errors_ = 0;
};

}  // namespace weir
