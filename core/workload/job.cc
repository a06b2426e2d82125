#include "weir/core/workload/job.h"

#include <algorithm>
#include <numeric>

namespace weir {

Job::Job(const WorkloadSpec& spec, const TrafficPlan::Workload& plan, Scheduler& scheduler,
         JobHost& host)
    : spec_(spec),
      graph_(plan.graph),
      first_qp_(plan.first_qp),
      host_(host),
      alarm_(scheduler, *this),
      successors_begin_(graph_.steps().size() + 1),
      successors_(graph_.dependencies().size()),
      waiting_for_(graph_.steps().size()),
      next_posted_(graph_.steps().size()),
      posted_(graph_.connections().size() * 2),
      progress_(graph_.flows().size()) {
  // A counting sort, filled from the back so that successors keep the order they were given in.
  const std::vector<Dependency>& dependencies = graph_.dependencies();
  for (const Dependency& dependency : dependencies) ++successors_begin_[dependency.first];
  std::partial_sum(successors_begin_.begin(), successors_begin_.end(), successors_begin_.begin());
  for (size_t i = dependencies.size(); i-- > 0;) {
    successors_[--successors_begin_[dependencies[i].first]] = dependencies[i].then;
  }
  for (const Step& step : graph_.steps()) {
    if (!step.is_delay()) bytes_per_iteration_ += Bytes(step.amount);
  }
}

void Job::start(Time now) {
  started_at_ = now;
  start_iteration(now);
}

void Job::ring(Time now) {
  if (started_at_ == kNever) start(now);
  while (!sleepers_.empty() && sleepers_.top().first <= now) {
    const StepId id = sleepers_.top().second;
    sleepers_.pop();
    release_successors(now, id);
    finish_step(now);
  }
  if (!sleepers_.empty()) alarm_.ring_by(sleepers_.top().first);
}

void Job::start_iteration(Time now) {
  unfinished_steps_ = graph_.steps().size();
  std::ranges::fill(progress_, FlowProgress{});
  for (const StepId successor : successors_) ++waiting_for_[successor];
  for (StepId id = 0; id < waiting_for_.size(); ++id) {
    if (waiting_for_[id] == 0) start_step(now, id);
  }
}

void Job::start_step(Time now, StepId id) {
  const Step& step = graph_.steps()[id];
  if (step.is_delay()) {
    sleepers_.emplace(now + Time(step.amount), id);
    alarm_.ring_by(sleepers_.top().first);
    return;
  }
  if (step.flow != kNoFlow && progress_[step.flow].record == kNone) {
    progress_[step.flow].record = static_cast<uint32_t>(records_.size());
    records_.push_back({first_qp_ + step.qp, iteration_, graph_.flows()[step.flow].size, now});
  }
  Posted& posted = posted_[step.qp];
  next_posted_[id] = kNone;
  if (posted.unacknowledged == kNone) {
    posted.unacknowledged = id;
  } else {
    next_posted_[posted.last] = id;
  }
  if (posted.undelivered == kNone) posted.undelivered = id;
  posted.last = id;
  host_.post(now, first_qp_ + step.qp, Bytes(step.amount));
}

void Job::release_successors(Time now, StepId id) {
  for (uint32_t i = successors_begin_[id]; i < successors_begin_[id + 1]; ++i) {
    if (--waiting_for_[successors_[i]] == 0) start_step(now, successors_[i]);
  }
}

Bytes Job::delivered(Time now, QpId sender) {
  Posted& posted = posted_[sender - first_qp_];
  const StepId id = posted.undelivered;
  if (id == kNone) return 0_B;
  posted.undelivered = next_posted_[id];
  release_successors(now, id);
  return Bytes(graph_.steps()[id].amount);
}

void Job::acknowledged(Time now, QpId sender) {
  Posted& posted = posted_[sender - first_qp_];
  const Step& step = graph_.steps()[posted.unacknowledged];
  posted.unacknowledged = next_posted_[posted.unacknowledged];
  if (step.flow != kNoFlow) {
    FlowProgress& progress = progress_[step.flow];
    progress.acknowledged += Bytes(step.amount);
    FlowRecord& record = records_[progress.record];
    if (progress.acknowledged == record.size) record.end = now;
  }
  finish_step(now);
}

void Job::finish_step(Time now) {
  if (--unfinished_steps_ > 0) return;
  if (++iteration_ < spec_.iterations) {
    start_iteration(now);
  } else {
    finished_at_ = now;
    host_.job_finished(now);
  }
}

}  // namespace weir
