#include "weir/core/workload/job.h"

#include <algorithm>

#include "weir/core/workload/coordination.h"

namespace weir {
namespace {

constexpr uint64_t kOnePass = uint64_t{1} << 32U;

uint32_t run_at(uint64_t position) { return static_cast<uint32_t>(position); }

uint64_t position_after(uint64_t position, const Step& step) {
  return run_at(position) + 1 < step.count ? position + 1 : position - run_at(position) + kOnePass;
}

// Its flow ends as it arrives, since a real one has no ACK.
bool is_datagram(const Step& step) { return step.operation == RdmaOperation::datagram; }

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

Time Job::settled_iteration() const {
  constexpr uint32_t kFewest = 3;
  const uint32_t wanted = std::max(kFewest, iteration_ / 10);
  const auto before =
      std::find_if(iteration_ends_.rbegin(), iteration_ends_.rend(),
                   [&](const auto& end) { return iteration_ - end.first >= wanted; });
  const auto [done, from] = before == iteration_ends_.rend() ? std::pair(0U, started_at_) : *before;
  return (last_iteration_ended_at() - from) / (iteration_ - done);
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

// A step watches one dependency at a time, so a join of many costs no more than they do.
void Job::advance(Time now, StepId id, Part* here) {
  const Step& step = steps_[id];
  Progress& progress = progress_[id];
  while (progress.next < step.passes * kOnePass) {
    const uint32_t run = run_at(progress.next);
    for (; progress.dependency < step.end_of_dependencies; ++progress.dependency) {
      const auto& [first, pace] = graph_.dependencies()[progress.dependency];
      const int64_t needed = pace.needs(run);
      if (needed > 0 &&
          progress_[first].done < progress.next - run + static_cast<uint64_t>(needed)) {
        progress.held_by = first;
        return;
      }
    }
    if (run == 0 && progress.train.role != TrainPart::Role::none)
      progress.is_train = goes_as_train(now, id);
    progress.next = position_after(progress.next + runs_from(id, run) - 1, step);
    progress.dependency = run_at(progress.next) == 0 ? step.first_dependency : step.first_paced;
    if (here == nullptr) here = &part_of(id);
    start_run(now, id, run, *here);
  }
  progress.held_by = kNoStep;
}

// The receiver decides, and its grant tells the sender.
bool Job::goes_as_train(Time now, StepId id) const {
  const Step& step = steps_[id];
  if (progress_[id].train.role == TrainPart::Role::writes)
    return progress_[graph_.dependencies()[step.first_paced].first].came_as_train;
  Bytes size;
  for (const StepId next : graph_.successors_of(step)) {
    if (progress_[next].train.role == TrainPart::Role::writes)
      size = graph_.size_of(steps_[next], 0) * step.count;
  }
  return host_.may_send_trains(now, size);
}

uint32_t Job::runs_from(StepId id, uint32_t run) const {
  if (!progress_[id].is_train) return 1;
  return progress_[id].train.runs_from(run, steps_[id].count, graph_.size_of(steps_[id], 0));
}

void Job::start_run(Time now, StepId id, uint32_t run, Part& part) {
  const Step& step = steps_[id];
  if (step.kind == Step::Kind::transfer) return start_message(now, id, run, part);
  if (step.kind == Step::Kind::request_start) records_.request_started(now, step.record);
  if (step.kind == Step::Kind::request_end) records_.request_ended(now, step.record);
  sleep(now, {now + Time(step.amount), id, run}, part);
}

void Job::start_message(Time now, StepId id, uint32_t run, Part& part) {
  const Step& step = steps_[id];
  // Only the coordinator starts such a one.
  if (progress_[id].is_coordinated && !ends_[step.subject].uses_fabric) ++coordinated_messages_due_;
  if (step.series == kNoSeries || !graph_.series()[step.series].is_staged())
    return post(now, id, run);
  const Series::Message& message =
      graph_.series()[step.series].message(run, static_cast<uint32_t>(step.amount));
  Time& free_at = stage_free_at_[step.record];
  const Time turn_starts = std::max(now, free_at);
  free_at = turn_starts + message.turn_ends * runs_from(id, run);
  sleep(now, {turn_starts + message.leaves, id, run}, part);
}

void Job::post(Time now, StepId id, uint32_t run) {
  const Step& step = steps_[id];
  uint32_t lane = 0;
  if (step.lanes > 1) {
    lane = progress_[id].lane;
    progress_[id].lane = static_cast<uint8_t>((lane + 1) % step.lanes);
  }
  if (step.record != kNoFlow) records_.message_posted(now, step.record + lane);
  const QpId qp = step.subject + 2 * lane;
  const Bytes size = graph_.size_of(step, run);
  End& end = ends_[qp];
  const uint32_t runs = runs_from(id, run);
  if (runs == 1 || step.series == kNoSeries) {
    end.log.post(end.part->messages, id, run, runs, size);
    // It goes as a reliable SEND, since later steps may be waiting for it.
    const RdmaOperation operation = is_datagram(step) ? RdmaOperation::send : step.operation;
    return host_.post(now, first_qp_ + qp, id, run, {size, operation, step.has_immediate});
  }
  const Series::Message& slice = graph_.series()[step.series].message(run, 0);
  end.log.post(end.part->messages, id, run, runs, size * runs);
  host_.post_train(now, first_qp_ + qp, size * runs,
                   {size, slice.turn_ends, slice.leaves, progress_[id].train.window});
}

void Job::sleep(Time now, const Sleeper& sleeper, Part& part) {
  part.sleepers.push(sleeper);
  if (!part.is_waking) part.timer.expire_by(sleeper.until);
  if (sleeper.until <= std::max(now, part.sleeps_until)) return;
  part.sleeps_until = sleeper.until;
  // Until then the coordinator knows that the job is not about to end.
  if (part.far_from_done == 0) report_sleep(now, part);
}

void Job::report_sleep(Time now, Part& part) {
  const auto note = [this, end = part.sleeps_until](Time /*at*/) {
    sleeps_until_ = std::max(sleeps_until_, end);
  };
  part.scheduler.is_running() ? part.scheduler.report(now, note) : note(now);
}

void Job::Part::on_timer(Time now) {
  is_waking = true;
  while (!sleepers.empty() && sleepers.top().until <= now) {
    const Sleeper sleeper = sleepers.top();
    sleepers.pop();
    job.wake(now, sleeper, *this);
  }
  is_waking = false;
  if (!sleepers.empty()) timer.expire_by(sleepers.top().until);
}

void Job::wake(Time now, const Sleeper& sleeper, Part& part) {
  if (sleeper.id >= steps_.size()) {
    scripts_->task_ended(now, static_cast<uint32_t>(sleeper.id - steps_.size()), sleeper.run);
  } else if (const Step& step = steps_[sleeper.id]; step.kind == Step::Kind::transfer) {
    return post(now, sleeper.id, sleeper.run);
  } else if (step.kind == Step::Kind::exit) {
    if (skipper_ && skipper_->leave(now, step.record))
      part.scheduler.report(now,
                            [this, group = step.group](Time /*at*/) { skipper_->share(group); });
    scripts_->call_ended(now, step.record);
  } else {
    if (step.kind == Step::Kind::frame) host_.send_frame(now, graph_.frames()[step.record]);
    complete_run(now, sleeper.id, part);
  }
  finish_turn(now, part);
}

void Job::complete_run(Time now, StepId id, Part& part) {
  const Step& step = steps_[id];
  progress_[id].done = position_after(progress_[id].done, step);
  for (const StepId next : graph_.successors_of(step)) {
    if (progress_[next].held_by == id) advance(now, next, &part == &coordinator_ ? nullptr : &part);
  }
}

// Runs on different lanes may overtake each other, but by less than a pipe's window.
void Job::arrive(Time now, StepId id, uint32_t run, Part& part) {
  if (steps_[id].lanes == 1) return complete_run(now, id, part);
  Progress& progress = progress_[id];
  const uint32_t ahead = run - run_at(progress.done);
  WEIR_ASSERT(ahead < 16);
  progress.early |= static_cast<uint16_t>(1U << ahead);
  for (; (progress.early & 1U) != 0; progress.early >>= 1U) complete_run(now, id, part);
}

void Job::wait(Time now, uint32_t actor, uint32_t stream, Time duration) {
  sleep(now, {now + duration, static_cast<StepId>(steps_.size() + actor), stream},
        *part_of_actor_[actor]);
}

void Job::enter_call(Time now, uint32_t actor, uint32_t seat) {
  using Verdict = CallSkipper::Verdict;
  Part& part = *part_of_actor_[actor];
  const Verdict verdict = skipper_ ? skipper_->enter(now, now - started_at_, seat) : Verdict::run;
  if (verdict == Verdict::run) return complete_run(now, graph_.seat_steps()[seat].entry, part);
  if (verdict == Verdict::hold) return;
  const uint32_t group = graph_.scripts()->seats[seat].group;
  const ScriptPlan::Group& members = graph_.scripts()->groups[group];
  if (verdict == Verdict::skip_group) part.unfinished -= skipper_->runs_of(group);
  for (uint32_t each = members.first_seat; each < members.end_of_seats; ++each) {
    const SeatSteps& ends = graph_.seat_steps()[each];
    if (verdict == Verdict::skip_group) {
      sleep(now, {now + skipper_->time_of(each), ends.exit, 0}, part);
    } else {
      complete_run(now, ends.entry, part);
    }
  }
}

void Job::note_nearly_done(Time now, Part& receiver) {
  if (--receiver.far_from_done > 0) return;
  report_sleep(now, receiver);
  receiver.scheduler.report(now, [this](Time /*at*/) { --parts_far_from_done_; });
}

// A message arrives a lookahead later at the soonest, so the coordinator hears of this in time.
void Job::sent(Time now, QpId sender) {
  if (!has_coordinated_steps_ && graph_.trees().empty()) return;
  End& end = ends_[sender - first_qp_];
  // No ACK follows a tree's result.
  if (end.is_tree_member) note_nearly_done(now, *end.part);
  const StepId id = end.log.note_sent().step;
  for (StepId each = id; each <= id + (steps_[id].has_completion ? 1 : 0); ++each) {
    if (progress_[each].is_coordinated)
      end.part->scheduler.report(now, [this](Time /*at*/) { ++coordinated_messages_due_; });
  }
}

Bytes Job::delivered(Time now, QpId sender) {
  End& end = ends_[sender - first_qp_];
  const LoggedMessage* const message = end.log.note_delivered();
  if (message == nullptr) return 0_B;
  Part& receiver = *end.far_part;
  if (const Step& step = steps_[message->step]; is_datagram(step))
    records_.message_done(now, step.record, message->size);
  if (Progress& progress = progress_[message->step]; progress.train.role != TrainPart::Role::none) {
    if (message->run == 0) progress.came_as_train = message->runs > 1;
    progress.done += message->runs - 1;
    receiver.far_from_done -= message->runs - 1;
  }
  if (end.uses_fabric && !end.is_tree_member) note_nearly_done(now, receiver);
  if (progress_[message->step].is_coordinated) {
    receiver.scheduler.report(now, [this, id = message->step, run = message->run](Time at) {
      WEIR_ASSERT(at == coordinator_.scheduler.now());
      --coordinated_messages_due_;
      arrive(at, id, run, coordinator_);
    });
  } else {
    arrive(now, message->step, message->run, receiver);
  }
  return message->size;
}

void Job::acknowledged(Time now, QpId sender) {
  const QpId qp = sender - first_qp_;
  End& end = ends_[qp];
  const LoggedMessage& message = end.log.note_acknowledged(end.part->messages);
  const Step& step = steps_[message.step];
  if (step.record != kNoFlow && !is_datagram(step))
    records_.message_done(now, step.record + (qp - step.subject) / 2, message.size);
  end.part->unfinished -= message.runs - 1;
  if (step.has_completion) complete_at_sender(now, message.step + 1, *end.part);
  finish_turn(now, *end.part);
}

void Job::complete_at_sender(Time now, StepId completion, Part& part) {
  if (!progress_[completion].is_coordinated) return complete_run(now, completion, part);
  part.scheduler.report(now, [this, completion](Time at) {
    --coordinated_messages_due_;
    complete_run(at, completion, coordinator_);
  });
}

void Job::finish_turn(Time now, Part& part) {
  WEIR_ASSERT(part.unfinished > 0);
  if (--part.unfinished > 0) return;
  part.scheduler.report(now, [this](Time at) {
    if (--unfinished_parts_ == 0) finish_iteration(at);
  });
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

bool Job::is_sleeping() const {
  const bool runs_commands =
      spec_.pattern->commands() != nullptr && started_at_ != kNever && finished_at_ == kNever;
  return runs_commands || due_at_ != kNever || !coordinator_.sleepers.empty() ||
         std::ranges::any_of(parts_, [](const auto& at) { return !at.second.sleepers.empty(); });
}

double Job::total_turns() const { return static_cast<double>(turns_) * spec_.iterations; }

double Job::turns_done() const {
  uint64_t left = unfinished_parts_ == 0 ? turns_ : coordinator_.unfinished;
  if (unfinished_parts_ > 0) {
    for (const auto& [host, part] : parts_) left += part.unfinished;
  }
  return static_cast<double>(turns_) * (iteration_ + 1) - static_cast<double>(left);
}

Bytes Job::total_payload() const {
  Bytes payload;
  for (const Flow& flow : graph_.flows()) payload += flow.size;
  return payload * spec_.iterations;
}

std::vector<FlowRecord> Job::flows(std::span<const Bytes> of_next_messages) const {
  if (started_at_ == kNever || finished_at_ != kNever) return records_.flows({});
  std::vector<FlowCredit> credits = skipper_ ? skipper_->credits() : std::vector<FlowCredit>();
  for (QpId qp = 0; qp < ends_.size(); ++qp) {
    const auto add = [&](const LoggedMessage& message, Bytes size) {
      if (const Step& step = steps_[message.step]; step.record != kNoFlow)
        credits.push_back({step.record + (qp - step.subject) / 2, size});
    };
    const MessageLog& log = ends_[qp].log;
    const LoggedMessage* const arriving = log.first_undelivered();
    const auto is_read = [&](const LoggedMessage& message) {
      return steps_[message.step].operation == RdmaOperation::read;
    };
    const auto add_part = [&](const LoggedMessage& message, QpId sender) {
      if (!of_next_messages.empty())
        add(message, std::min(message.size, of_next_messages[first_qp_ + sender]));
    };
    for (const LoggedMessage* at = log.first_unacknowledged(); at != arriving; at = at->next) {
      if (!is_read(*at) && !is_datagram(steps_[at->step])) add(*at, at->size);
      if (is_read(*at) && at == log.first_unacknowledged()) add_part(*at, far_qp(qp));
    }
    if (arriving != nullptr && !is_read(*arriving)) add_part(*arriving, qp);
  }
  return records_.flows(credits);
}

std::vector<QpId> Job::unstarted_transfers() const {
  std::vector<QpId> senders;
  for (StepId id = 0; id < steps_.size(); ++id) {
    const Step& step = steps_[id];
    if (step.kind == Step::Kind::transfer && step.record != kNoFlow &&
        ends_[step.subject].uses_fabric && progress_[id].held_by != kNoStep)
      senders.push_back(first_qp_ + step.subject);
  }
  return senders;
}

}  // namespace weir
