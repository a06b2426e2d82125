#include "weir/core/run/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "weir/core/error.h"
#include "weir/core/fluid/fluid_network.h"
#include "weir/core/results/diagnosis.h"
#include "weir/core/results/summarise.h"

namespace weir {
namespace {

constexpr Time kProgressPeriod = 16_us;  // at the least, since each check reads every host
constexpr size_t kQueuesKept = 16;
constexpr size_t kStalledFlowsNamed = 4;
// About what a packet costs to simulate, beside a job's work on one message.
constexpr double kTurnsInPacket = 3;
constexpr double kTurnsInSkippedPacket = 0.01;

// Longer than any silence of a healthy run: a frame at the lowest rate that can be set, or all of a
// queue pair's retries after a watchdog has come and gone.
Time stall_bound(const Scenario& scenario, const TrafficPlan& plan) {
  Time timeout = std::max(scenario.transport.timeout, scenario.transport.reduction_timeout);
  for (const QueuePairSpec& spec : plan.queue_pairs)
    timeout = std::max(timeout, scenario.transport.timeout_of(spec));
  timeout += scenario.transport.nic.nak_delay + scenario.transport.nic.resend_delay;
  const int64_t early_tries = scenario.transport.nic.adaptive_timeout != Time() ? 2 : 0;
  Time bound = timeout * (int64_t{scenario.transport.retries} + 2 + early_tries);
  if (!scenario.transport.is_reliable_connection()) {
    bound = std::max(bound, scenario.transport.timeout_after(scenario.transport.retries + 1) * 2);
  }
  if (const std::optional<WatchdogSettings>& watchdog = scenario.policy.watchdog) {
    bound += (watchdog->detect + watchdog->restore) * 2;
  }
  return std::max(200_ms, bound);
}

std::optional<size_t> workload_of(const TrafficPlan& plan, QpId qp) {
  if (plan.queue_pairs[qp].is_programs) {
    const auto found = plan.workload_of_connection.find(std::min(qp, far_qp(qp)));
    return found == plan.workload_of_connection.end() ? std::nullopt : std::optional(found->second);
  }
  const auto later =
      std::ranges::upper_bound(plan.workloads, qp, {}, &TrafficPlan::Workload::first_qp);
  return later - plan.workloads.begin() - 1;
}

void add_origins(const TrafficPlan& plan, RunResult& result) {
  const auto add = [&](QpId qp) {
    const QueuePairSpec& spec = plan.queue_pairs[qp];
    result.origins[qp] = {workload_of(plan, qp), spec.rank, spec.peer_rank};
  };
  for (const FlowChange& change : result.control.flows) add(change.seen.id);
  for (const Incident& incident : result.incidents) {
    for (const auto& [qp, sent] : incident.flows) add(qp);
    for (const auto& [qp, paused] : incident.victims) add(qp);
  }
}

}  // namespace

Run::Run(const Scenario& scenario, const TrafficPlan& plan, const Backend& backend,
         ControlPlane& plane, const FastStart& fast)
    : scenario_(scenario),
      plan_(plan),
      engine_(backend.engine),
      fabric_(scenario, plan, backend, *this),
      watchdog_(scenario, fabric_, engine_.coordinator()),
      control_(scenario, fabric_, watchdog_, engine_, plane),
      faults_(scenario, fabric_, engine_.coordinator(), plane, control_),
      recorder_(scenario, fabric_),
      timer_(engine_.coordinator(), *this),
      unfinished_jobs_(scenario.workloads.size()),
      stall_bound_(stall_bound(scenario, plan)) {
  engine_.set_horizon([this](Time now) { return horizon(now); });
  if (scenario.is_fast) {
    fast_.emplace(FastMode::Parts{scenario, plan, fabric_, engine_.coordinator(), jobs_, faults_,
                                  control_.log()},
                  fast, [this](Time now) { end(now); });
  }
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    const WorkloadSpec& spec = scenario.workloads[i];
    const auto& [graph, first_qp] = plan.workloads[i];
    Job& job = jobs_.emplace_back(
        JobConfig{spec, graph, first_qp, plan.queue_pairs, scenario.topology,
                  hash_of(scenario.seed, i), fast_ ? fast_->skips_from() : kNever},
        engine_.coordinator(), static_cast<JobHost&>(*this));
    job_of_qp_.insert(job_of_qp_.end(), graph.connections().size() * 2, &job);
    if (!graph.frames().empty()) control_.never_rest();
  }
}

void Run::start(ProgressListener on_progress) {
  if (commands_ == nullptr && scenario_.has_commands()) throw InputError(kCommandsNeedLab);
  on_progress_ = std::move(on_progress);
  if (on_progress_.is_due != nullptr)
    engine_.visit_when(*on_progress_.is_due, [this](Time now) { tell_progress(now); });
  faults_.start();
  watchdog_.start();
  control_.start();
  if (fast_) fast_->start();
  for (Job& job : jobs_) {
    if (job.would_deadlock()) job.start_at(engine_.now());  // and so fails at once
  }
  timer_.expire_by(std::min(recorder_.period(), scenario_.stop));
}

void Run::start_jobs() {
  for (Job& job : jobs_) {
    if (!job.spec().after) job.start_at(job.spec().start);
  }
}

void Run::on_timer(Time now) {
  if (now == scenario_.stop) return end(now);
  recorder_.sample();
  timer_.expire_by(std::min(now + recorder_.period(), scenario_.stop));
  if (now >= next_check_) check_progress(now);
}

Time Run::horizon(Time now) const {
  if (control_.is_resting()) return now;
  Time first_action = kNever;
  Time end_of_run =
      !running_jobs_.empty() && running_jobs_.size() == unfinished_jobs_ ? now : kNever;
  for (const auto& [job, has_followers] : running_jobs_) {
    const Time job_end = job->earliest_end(now);
    first_action =
        std::min({first_action, job->earliest_coordination(now), has_followers ? job_end : kNever});
    end_of_run = std::max(end_of_run, job_end);
  }
  return std::min(first_action, end_of_run);
}

void Run::check_progress(Time now) {
  next_check_ = now + kProgressPeriod;
  Bytes received;
  bool is_fast_domain_busy = false;
  for (const std::unique_ptr<Host>& host : fabric_.hosts()) {
    received += host->transport.counters.received;
    is_fast_domain_busy |= host->fast_domain.is_busy();
  }
  check_for_stall(now, received, is_fast_domain_busy);
  if (on_progress_.hear && on_progress_.is_due == nullptr && !has_ended()) tell_progress(now);
}

// Of the simulator's own work, so that it grows evenly with the time on the wall.
double Run::share_done() const {
  const double turns_in_packet = scenario_.is_fast ? kTurnsInSkippedPacket : kTurnsInPacket;
  const auto turns_in = [&](Bytes size) {
    return turns_in_packet * size.over(scenario_.transport.mtu);
  };
  double done = 0;
  double total = 0;
  for (const std::unique_ptr<Host>& host : fabric_.hosts())
    done += turns_in(host->transport.counters.received);
  for (const Job& job : jobs_) {
    done += job.turns_done();
    total += job.total_turns() + turns_in(job.total_fabric_bytes());
  }
  return total == 0 ? 0 : done / total;
}

void Run::tell_progress(Time now) {
  if (fast_ && !fast_->may_end(now)) return;
  const bool knows_share = !scenario_.has_commands();
  const double share = knows_share ? std::max(share_done(), now.over(scenario_.stop)) : 0;
  if (on_progress_.hear({.now = now, .share_done = share, .knows_share = knows_share})) return;
  was_interrupted_ = true;
  end(now);
}

void Run::check_for_stall(Time now, Bytes received, bool is_fast_domain_busy) {
  if (now > kLongestRun) fail(now, "the run passed 30 days of virtual time, which is the limit");
  if (unfinished_jobs_ == 0 || !failure_.empty()) return;
  if (std::exchange(received_at_last_progress_, received) != received || is_fast_domain_busy ||
      std::ranges::any_of(jobs_, &Job::is_sleeping) || faults_.may_yet_help(now) ||
      (fabric_.fluid() != nullptr && fabric_.fluid()->traffic().is_moving())) {
    last_progress_ = now;
  }
  if (now - last_progress_ < stall_bound_) return;

  std::vector<QpId> waiting;
  for (const Job& job : jobs_) {
    for (const FlowRecord& flow : job.flows()) {
      if (flow.end == kNever) waiting.push_back(flow.qp);
    }
    // A job whose grants cannot get through has no flow under way.
    if (waiting.empty() && job.finished_at() == kNever) waiting = job.unstarted_transfers();
  }
  std::vector<std::string> named;
  for (size_t i = 0; i < std::min(waiting.size(), kStalledFlowsNamed); ++i) {
    named.push_back(describe(waiting[i]));
  }
  fail_workloads(now,
                 fmt::format("the run stalled, with no packet delivered for {}. Waiting: {}{}{}",
                             approximately(now - last_progress_), fmt::join(named, "; "),
                             waiting.size() > named.size() ? "; and more" : "",
                             describe_causes(waiting.empty() ? 0 : waiting.front())));
}

std::string Run::describe(QpId qp) const {
  const QueuePairSpec& spec = plan_.queue_pairs[qp];
  return fmt::format("{} to {} in workload '{}'", scenario_.topology.rank_name(spec.rank),
                     spec.rank == spec.peer_rank ? "its reduction tree"
                                                 : scenario_.topology.rank_name(spec.peer_rank),
                     job_of_qp_[qp]->spec().name);
}

std::string Run::describe_causes(QpId qp) {
  return describe_pauses(scenario_, fabric_, qp, plan_.queue_pairs[qp].traffic_class) +
         describe_drops(scenario_.topology, fabric_);
}

void Run::inject(Time now, Fault fault) {
  std::erase_if(injected_, [&](const Fault& earlier) {
    const bool is_spent = faults_.is_done_with(earlier);
    if (is_spent) control_.forget(earlier);
    return is_spent;
  });
  fault.at += now;
  const Fault& kept = injected_.emplace_back(std::move(fault));
  control_.expect(kept);
  faults_.add(kept);
  faults_.start();
}

void Run::lift_injected_faults(Time now) {
  for (Fault& fault : injected_) faults_.lift(now, fault);
  faults_.start();
}

void Run::follow_policy(Time now) {
  fabric_.follow_policy(now);
  control_.forget_plans(now);
}

void Run::post(Time now, QpId qp, StepId step, uint32_t run, const Message& message) {
  if (transfers_ != nullptr) transfers_->posted(qp, step, run, message.size);
  if (!plan_.queue_pairs[qp].within_host) activate(now, qp);
  fabric_.post(now, qp, message);
}

void Run::post_train(Time now, QpId qp, Bytes size, const TrainLimits& limits) {
  activate(now, qp);
  fabric_.fluid()->post(now, qp, size, limits);
}

void Run::connect(QpId qp, Transport& transport) {
  fabric_.connect(qp, transport);
  control_.forget(qp);
}

void Run::activate(Time now, QpId qp) {
  if (fabric_.activate(qp))
    fabric_.nic_of(qp).scheduler().report(now, [this, qp](Time at) { control_.watch(at, qp); });
}

void Run::delivered(Time now, QpId sender, Bytes size) {
  if (transfers_ != nullptr) transfers_->delivered(sender);
  Job& job = *job_of_qp_[sender];
  const Bytes sent = job.delivered(now, sender);
  if (job.traits().has_reads && !plan_.queue_pairs[sender].within_host &&
      !fabric_.is_idle(far_qp(sender)))
    activate(now, far_qp(sender));
  if (sent != size) {
    report_failure(now, far_qp(sender), sender,
                   fmt::format("a message of {} bytes arrived as {}", sent.count(), size.count()));
  }
}

void Run::acknowledged(Time now, QpId sender) {
  if (transfers_ != nullptr) transfers_->acknowledged(sender);
  job_of_qp_[sender]->acknowledged(now, sender);
}

void Run::failed(Time now, QpId sender, const std::string& why) {
  report_failure(now, sender, sender, why);
}

void Run::report_failure(Time now, QpId finder, QpId sender, const std::string& why) {
  fabric_.nic_of(finder).scheduler().report(now, [this, sender, why](Time at) {
    engine_.coordinator().schedule(at + engine_.lookahead(),
                                   failures_.emplace_back(*this, sender, why));
  });
}

void Run::Failure::fire(Time now) {
  run.count_next_failure();
  if (!run.is_open_) run.end(now);
}

void Run::count_next_failure() {
  const Failure& next = failures_[queue_pair_errors_++];
  if (!failure_.empty()) return;
  failure_ = fmt::format("the queue pair from {} failed: {}{}", describe(next.sender), next.why,
                         describe_causes(next.sender));
}

bool Run::follows(const Job& later, const Job& job) const {
  const std::optional<size_t> after = later.spec().after;
  return after && &jobs_[*after] == &job;
}

void Run::job_started(const Job& job) {
  running_jobs_.push_back(
      {&job, std::ranges::any_of(jobs_, [&](const Job& other) { return follows(other, job); })});
}

void Run::run_commands(Time now, const Job& job) {
  commands_->start(now, static_cast<size_t>(&job.spec() - scenario_.workloads.data()));
}

void Run::job_finished(Time at, const Job& job) {
  for (Job& other : jobs_) {
    if (follows(other, job)) other.start_at(at + other.spec().start);
  }
  --unfinished_jobs_;
  std::erase_if(running_jobs_, [&](const Running& each) { return each.job == &job; });
  if (unfinished_jobs_ == 0 && !is_open_) end(at);
}

void Run::job_deadlocked(Time at, const Job& job, const std::string& why) {
  fail_workloads(at, fmt::format("the ranks of workload '{}' wait for each other for ever: {}",
                                 job.spec().name, why));
}

void Run::fail_workloads(Time now, const std::string& why) {
  if (failure_.empty()) failure_ = why;
  if (!is_open_) end(now);
}

void Run::fail(Time now, const std::string& why) {
  if (failure_.empty()) failure_ = why;
  end(now);
}

void Run::end(Time now) {
  WEIR_ASSERT(now == engine_.now());  // or some node has run past the end
  while (queue_pair_errors_ < failures_.size()) count_next_failure();
  ended_at_ = std::min(ended_at_, now);
  engine_.stop();
}

RunResult Run::result() {
  RunResult result;
  result.failure = failure_;
  result.queue_pair_errors = queue_pair_errors_;
  result.duration = ended_at_;
  result.was_stopped = result.valid() && unfinished_jobs_ > 0;
  result.is_partial = result.was_stopped && was_interrupted_;
  result.storms = watchdog_.storms();
  control_.count_rested_rounds(ended_at_);
  result.control = control_.log();
  result.incidents = control_.incidents(ended_at_);
  result.readings = control_.recording();
  add_origins(plan_, result);
  result.warnings = scenario_.warnings;
  if (fast_) fast_->finish(result);
  summarise_jobs(
      scenario_, plan_, jobs_, fabric_,
      [&](size_t workload) { return commands_->flows_of(workload); }, result);
  summarise_fabric(scenario_, fabric_, result);
  recorder_.sample();
  result.queues = recorder_.deepest(kQueuesKept);
  std::ranges::move(describe_alerts(result.control), std::back_inserter(result.warnings));
  if (!result.valid()) return result;
  std::ranges::move(find_warnings(scenario_, plan_, result), std::back_inserter(result.warnings));
  if (result.was_stopped) {
    result.warnings.push_back(fmt::format(
        "the run was ended at {}, before its workloads. Its rates are those so far, and "
        "its times leave out what had not completed",
        approximately(ended_at_)));
  }
  if (const std::optional<Time> missed = faults_.first_missed()) {
    result.warnings.push_back(fmt::format("the {} ended at {}, before the fault at {}",
                                          is_open_ || result.was_stopped ? "run" : "workloads",
                                          approximately(ended_at_), approximately(*missed)));
  }
  return result;
}

}  // namespace weir
