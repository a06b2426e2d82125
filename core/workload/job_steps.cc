// A job at its hosts: each step starts when those that it waits for are done.
#include <algorithm>

#include "weir/core/workload/job.h"

namespace weir {
namespace {

constexpr uint64_t kOnePass = uint64_t{1} << 32U;

uint32_t run_at(uint64_t position) { return static_cast<uint32_t>(position); }

uint64_t position_after(uint64_t position, const Step& step) {
  return run_at(position) + 1 < step.count ? position + 1 : position - run_at(position) + kOnePass;
}

}  // namespace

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
    const RdmaOperation operation = step.is_datagram() ? RdmaOperation::send : step.operation;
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
  if (const Step& step = steps_[message->step]; step.is_datagram())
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
  if (step.record != kNoFlow && !step.is_datagram())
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

}  // namespace weir
