// A job at the coordinator: its plan, and the start and end of each iteration.
#include "weir/core/workload/job.h"

#include <algorithm>

#include "weir/core/workload/coordination.h"

namespace weir {
namespace {

// Or else something outside the graph does, and it takes no turn.
bool starts_by_itself(const Step& step) {
  return step.kind != Step::Kind::entry && step.kind != Step::Kind::completion;
}

}  // namespace

Job::Job(const JobConfig& config, Scheduler& coordinator, JobHost& host)
    : spec_(config.spec),
      graph_(config.graph),
      steps_(graph_.steps()),
      topology_(config.topology),
      traits_(spec_.pattern->traits()),
      deadlock_(
          spec_.pattern->find_deadlock([&](RankId rank) { return topology_.rank_name(rank); })),
      first_qp_(config.first_qp),
      host_(host),
      coordinator_(*this, coordinator),
      progress_(steps_.size()),
      stage_free_at_(graph_.series().empty() ? 0 : graph_.flows().size()),
      records_(graph_, first_qp_),
      start_timer_(coordinator, *this) {
  plan_steps(config.queue_pairs.subspan(first_qp_, 2 * graph_.connections().size()),
             config.skips_from != kNever);
  if (graph_.scripts() != nullptr) plan_scripts(config);
}

void Job::plan_steps(std::span<const QueuePairSpec> queue_pairs, bool has_trains) {
  ends_.reserve(queue_pairs.size());
  for (const QueuePairSpec& spec : queue_pairs) {
    ends_.push_back({&part_at(spec.rank), &part_at(spec.peer_rank), !spec.within_host,
                     !spec.within_host && spec.rank == spec.peer_rank});
  }
  const std::vector<bool> coordinated = find_coordinated_steps(graph_, queue_pairs, topology_);
  const std::vector<TrainPart> trains =
      has_trains ? find_trains(graph_, queue_pairs, coordinated) : std::vector<TrainPart>();
  for (StepId id = 0; id < steps_.size(); ++id) {
    const Step& step = steps_[id];
    if (has_trains) progress_[id].train = trains[id];
    has_coordinated_steps_ |= progress_[id].is_coordinated = coordinated[id];
    if (!starts_by_itself(step)) continue;
    part_of(id).turns += step.runs();
    turns_ += step.runs();
    if (step.kind != Step::Kind::transfer || !ends_[step.subject].uses_fabric) continue;
    ends_[step.subject].far_part->arrivals += step.runs();
    fabric_bytes_ += graph_.size_of_pass(step) * step.passes;
  }
}

void Job::plan_scripts(const JobConfig& config) {
  const ScriptPlan& plan = *graph_.scripts();
  scripts_.emplace(plan, traits_.jitter, config.seed, static_cast<TaskHost&>(*this));
  const bool is_coordinated =
      !graph_.seat_steps().empty() && progress_[graph_.seat_steps().front().entry].is_coordinated;
  for (const ScriptPlan::Actor& actor : plan.actors) {
    part_of_actor_.push_back(is_coordinated ? &coordinator_ : &part_at(actor.rank));
    // A call's turn is its exit.
    const IndexedScript& script = plan.scripts[actor.script];
    uint64_t waits = script.tasks.size();
    for (const IndexedScript::Use& use : script.calls) waits -= use.times;
    part_of_actor_.back()->turns += waits;
    turns_ += waits;
  }
  if (config.skips_from != kNever && !plan.calls.empty() && !is_coordinated && !deadlock_)
    skipper_.emplace(graph_, config.queue_pairs, first_qp_, topology_, config.skips_from);
}

Job::Part& Job::part_at(RankId rank) {
  const NodeId host = topology_.host_of(rank);
  return parts_.try_emplace(host, *this, host_.scheduler_of(host)).first->second;
}

Job::Part& Job::part_of(StepId id) {
  const Step& step = steps_[id];
  if (step.kind == Step::Kind::transfer) return *ends_[step.subject].part;
  return progress_[id].is_coordinated ? coordinator_ : part_at(step.subject);
}

void Job::start_at(Time at) {
  due_at_ = at;
  start_timer_.expire_by(at);
}

void Job::on_timer(Time now) {
  due_at_ = kNever;
  if (deadlock_) return host_.job_deadlocked(now, *this, *deadlock_);
  if (started_at_ == kNever) {
    started_at_ = now;
    host_.job_started(*this);
  }
  go_on(now);
}

void Job::go_on(Time now) {
  if (iteration_ == spec_.iterations) {
    finished_at_ = now;
    return host_.job_finished(now, *this);
  }
  WEIR_ASSERT(now == coordinator_.scheduler.now());
  if (spec_.pattern->commands() != nullptr) return host_.run_commands(now, *this);
  const uint32_t repeats = host_.repeats_of(now, *this);
  repeats > 0 ? repeat_since_mark(now, repeats) : start_iteration(now);
}

void Job::mark(Time now) {
  marked_iteration_ = iteration_;
  marked_at_ = now;
  if (scripts_) scripts_->accounts().mark();
}

void Job::repeat_since_mark(Time now, uint32_t times) {
  const uint32_t iterations = iteration_ - marked_iteration_;
  records_.repeat(iterations, now - marked_at_, times);
  if (scripts_) scripts_->accounts().repeat_since_mark(times);
  iteration_ += iterations * times;
  start_at(iteration_ends_.emplace_back(iteration_, now + (now - marked_at_) * times).second);
}

void Job::start_iteration(Time now) {
  records_.begin_iteration(iteration_);
  const auto reset = [&](Part& part) {
    unfinished_parts_ += (part.unfinished = part.turns) > 0 ? 1 : 0;
    parts_far_from_done_ += (part.far_from_done = part.arrivals) > 0 ? 1 : 0;
  };
  reset(coordinator_);
  for (auto& [host, part] : parts_) reset(part);
  WEIR_ASSERT(unfinished_parts_ > 0);
  for (StepId id = 0; id < steps_.size(); ++id) {
    progress_[id] = {.dependency = steps_[id].first_dependency,
                     .lane = steps_[id].first_lane,
                     .is_coordinated = progress_[id].is_coordinated,
                     .train = progress_[id].train};
  }
  for (StepId id = 0; id < steps_.size(); ++id) {
    if (starts_by_itself(steps_[id])) advance(now, id, nullptr);
  }
  if (skipper_) skipper_->begin_iteration();
  if (scripts_) scripts_->begin_iteration(now, iteration_);
}

void Job::finish_iteration(Time at) {
  if (scripts_) scripts_->end_iteration(at);
  if (skipper_) records_.credit(skipper_->credits());
  iteration_ends_.emplace_back(++iteration_, at);
  go_on(at);
}

Time Job::earliest_end(Time now) const {
  return unfinished_parts_ == 0 || parts_far_from_done_ > 0 ? kNever : std::max(now, sleeps_until_);
}

Time Job::earliest_coordination(Time now) const {
  if (coordinated_messages_due_ > 0) return now;
  return iteration_ + 1 < spec_.iterations ? earliest_end(now) : kNever;
}

}  // namespace weir
