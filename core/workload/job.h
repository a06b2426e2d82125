#pragma once

#include <map>
#include <optional>
#include <queue>
#include <span>
#include <string>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/engine/engine.h"
#include "weir/core/engine/timer.h"
#include "weir/core/topology/topology.h"
#include "weir/core/workload/call_skipper.h"
#include "weir/core/workload/job_records.h"
#include "weir/core/workload/message_log.h"
#include "weir/core/workload/script_runner.h"
#include "weir/core/workload/train.h"
#include "weir/core/workload/workload_spec.h"

namespace weir {

class Job;

// What a job needs from the run that it is part of.
class JobHost {
 public:
  virtual Scheduler& scheduler_of(NodeId host) = 0;
  // One run of one of the graph's transfers.
  virtual void post(Time now, QpId qp, StepId step, uint32_t run, const Message& message) = 0;
  virtual void send_frame(Time now, const GuestFrame& frame) = 0;
  // Whether so much may now begin to go as trains, which post_train() then takes.
  virtual bool may_send_trains(Time now, Bytes size) const = 0;
  virtual void post_train(Time now, QpId qp, Bytes size, const TrainLimits& limits) = 0;
  // The rest are called by the coordinator.
  // Before each iteration: how many times to repeat those since the job's mark(), in its place.
  virtual uint32_t repeats_of(Time now, Job& job) = 0;
  virtual void job_started(const Job& job) = 0;
  // In place of an iteration of a workload of commands.
  virtual void run_commands(Time now, const Job& job) = 0;
  virtual void job_finished(Time at, const Job& job) = 0;
  // In place of its start.
  virtual void job_deadlocked(Time at, const Job& job, const std::string& why) = 0;

 protected:
  ~JobHost() = default;
};

struct JobConfig {
  const WorkloadSpec& spec;
  const WorkloadGraph& graph;                  // sealed
  QpId first_qp;                               // the fabric's number for the graph's queue pair 0
  std::span<const QueuePairSpec> queue_pairs;  // the fabric's
  const Topology& topology;
  uint64_t seed;
  Time skips_from = kNever;  // calls that repeat inside one host, and single slices
};

// One workload under way: it starts each run of a step when the runs that it waits for are done.
//
// Each host runs its own steps, and learns of the others' by the messages that reach it. What no
// message tells, such as the end of an iteration, goes through the coordinator and takes no time.
class Job final : Immovable, TaskHost {
 public:
  Job(const JobConfig& config, Scheduler& coordinator, JobHost& host);

  // At the hosts. delivered() returns the size that the message was sent with.
  void sent(Time now, QpId sender);
  Bytes delivered(Time now, QpId sender);
  void acknowledged(Time now, QpId sender);

  // The rest is for the coordinator.
  void start_at(Time at);
  void on_timer(Time now);
  void commands_ended(Time now) { finish_iteration(now); }
  // Between two iterations.
  void mark(Time now);
  // From `now` on, the earliest at which it may start a step through the coordinator, and the
  // earliest at which it may end. kNever is any time more than a lookahead away.
  Time earliest_coordination(Time now) const;
  Time earliest_end(Time now) const;

  const WorkloadSpec& spec() const { return spec_; }
  const PatternTraits& traits() const { return traits_; }
  const JobRecords& records() const { return records_; }
  // Null unless its ranks follow scripts.
  const ScriptRunner* scripts() const { return scripts_ ? &*scripts_ : nullptr; }
  bool would_deadlock() const { return deadlock_.has_value(); }
  // kNever unless it waits to start.
  Time due_at() const { return started_at_ == kNever ? due_at_ : kNever; }
  Time started_at() const { return started_at_; }
  Time finished_at() const { return finished_at_; }
  uint32_t iterations_done() const { return iteration_; }
  // These two are for once an iteration has ended. The second is the mean of the last ones.
  Time last_iteration_ended_at() const { return iteration_ends_.back().second; }
  Time settled_iteration() const;
  // Whether time alone will move it on.
  bool is_sleeping() const;

  // Its work, but for the packets: a turn is a task, a message or a delay.
  double total_turns() const;
  double turns_done() const;
  Bytes total_fabric_bytes() const { return fabric_bytes_ * spec_.iterations; }
  // Of its flows, which leave out control traffic.
  Bytes total_payload() const;
  // The argument, if given, has what has arrived of each sender's next message.
  std::vector<FlowRecord> flows(std::span<const Bytes> of_next_messages = {}) const;
  // The senders that have yet to begin some message over the fabric, by the fabric's numbers.
  std::vector<QpId> unstarted_transfers() const;

 private:
  // A pass in the upper half, and a run in the lower.
  using Position = uint64_t;

  // A delay; or a message that is in its stage; or, numbered after the steps, an actor's task.
  struct Sleeper {
    Time until;
    StepId id;
    uint32_t run;  // or a task's stream

    bool operator>(const Sleeper& other) const {
      if (until != other.until) return until > other.until;
      return id != other.id ? id > other.id : run > other.run;
    }
  };
  // The job's part at one host, or at the coordinator.
  struct alignas(64) Part : Immovable {
    Part(Job& owner, Scheduler& own) : job(owner), scheduler(own), timer(own, *this) {}
    void on_timer(Time now);

    Job& job;
    Scheduler& scheduler;
    uint64_t unfinished = 0;     // of its turns
    uint64_t far_from_done = 0;  // of the messages that come to it over the fabric
    Time sleeps_until;
    bool is_waking = false;
    Timer<Part> timer;
    std::priority_queue<Sleeper, std::vector<Sleeper>, std::greater<>> sleepers;
    MessagePool messages;
    uint64_t turns = 0;  // these two are the same for each iteration
    uint64_t arrivals = 0;
  };
  // One end of a connection, with what it sends.
  struct alignas(64) End {
    Part* part = nullptr;
    Part* far_part = nullptr;
    bool uses_fabric = false;
    bool is_tree_member = false;
    MessageLog log{};
  };
  // How far a step has come. A transfer's receiver has `done` and `early`, and its sender the rest.
  struct alignas(32) Progress {
    Position next = 0;  // to start
    Position done = 0;  // the first that is not
    StepId held_by = kNoStep;
    uint32_t dependency = 0;  // the first that the next run may have to wait for
    uint16_t early = 0;       // a bit for each run from `done` on that has arrived
    uint8_t lane = 0;
    bool is_coordinated = false;
    TrainPart train{};
    bool is_train = false;       // these two are of the present pass
    bool came_as_train = false;  // the receiver has this
  };

  Part& part_at(RankId rank);
  Part& part_of(StepId id);
  void plan_steps(std::span<const QueuePairSpec> queue_pairs, bool has_trains);
  void plan_scripts(const JobConfig& config);

  void go_on(Time now);
  void repeat_since_mark(Time now, uint32_t times);
  void start_iteration(Time now);
  // Starts all the runs that may start. `here` is the step's part, if the caller knows it.
  void advance(Time now, StepId id, Part* here);
  bool goes_as_train(Time now, StepId id) const;
  // That go as one message.
  uint32_t runs_from(StepId id, uint32_t run) const;
  void start_run(Time now, StepId id, uint32_t run, Part& part);
  void start_message(Time now, StepId id, uint32_t run, Part& part);
  void post(Time now, StepId id, uint32_t run);
  void sleep(Time now, const Sleeper& sleeper, Part& part);
  void wake(Time now, const Sleeper& sleeper, Part& part);
  // `part` is where the run is done.
  void arrive(Time now, StepId id, uint32_t run, Part& part);
  void complete_run(Time now, StepId id, Part& part);
  void complete_at_sender(Time now, StepId completion, Part& part);
  // Until then, the message is sure to take more than a lookahead.
  void note_nearly_done(Time now, Part& receiver);
  // Tells the coordinator that the job cannot end while the part sleeps.
  void report_sleep(Time now, Part& part);
  void finish_turn(Time now, Part& part);
  void finish_iteration(Time at);

  void wait(Time now, uint32_t actor, uint32_t stream, Time duration) override;
  void enter_call(Time now, uint32_t actor, uint32_t seat) override;

  const WorkloadSpec& spec_;
  const WorkloadGraph& graph_;
  std::span<const Step> steps_;
  const Topology& topology_;
  PatternTraits traits_;
  std::optional<std::string> deadlock_;
  QpId first_qp_;
  JobHost& host_;
  Bytes fabric_bytes_;  // these two are of an iteration
  uint64_t turns_ = 0;
  bool has_coordinated_steps_ = false;
  Part coordinator_;
  std::map<NodeId, Part> parts_;
  std::vector<Part*> part_of_actor_;
  // Each entry of these is written by one host.
  std::vector<End> ends_;
  std::vector<Progress> progress_;
  std::vector<Time> stage_free_at_;  // by flow
  JobRecords records_;
  std::optional<ScriptRunner> scripts_;
  std::optional<CallSkipper> skipper_;

  // What the coordinator knows.
  Timer<Job> start_timer_;
  Time due_at_ = kNever;  // to start, or to go on after repeats
  uint32_t iteration_ = 0;
  uint32_t marked_iteration_ = 0;
  Time marked_at_;
  uint32_t unfinished_parts_ = 0;
  uint32_t parts_far_from_done_ = 0;
  uint64_t coordinated_messages_due_ = 0;  // those that may now arrive at any time
  Time sleeps_until_;
  Time started_at_ = kNever;
  std::vector<std::pair<uint32_t, Time>> iteration_ends_;  // with how many were done by then
  Time finished_at_ = kNever;
};

}  // namespace weir
