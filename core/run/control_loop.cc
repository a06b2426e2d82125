#include "weir/core/run/control_loop.h"

#include <algorithm>

namespace weir {

ControlLoop::ControlLoop(const Scenario& scenario, Fabric& fabric, Watchdog& watchdog,
                         Engine& engine, ControlPlane& plane)
    : settings_(scenario.policy.controller),
      faults_(scenario.faults),
      fabric_(fabric),
      watchdog_(watchdog),
      plane_(plane),
      timer_(engine.coordinator(), *this),
      sampler_(scenario, fabric, watchdog),
      channel_(scenario, scenario.seed),
      incidents_(scenario),
      next_sample_(settings_.interval) {
  if (settings_.reads_switches()) {
    switches_.emplace(scenario, fabric, watchdog, scenario.seed);
    next_sample_ = Time();  // totals need a first reading
    may_rest_ = false;
  }
  for (const Fault& fault : faults_) expect(fault);
}

void ControlLoop::start() { timer_.expire_by(next_sample_); }

void ControlLoop::on_timer(Time now) {
  if (!under_way_.empty() && under_way_.front().first <= now) {
    carry_out(now, under_way_.front().second);
    under_way_.pop_front();
  }
  if (next_sample_ <= now) {
    next_sample_ += settings_.interval;
    run_round(now);
    if (can_rest(now)) {
      is_resting_ = true;
      watchdog_.rest();
      return;
    }
  }
  timer_.expire_by(under_way_.empty() ? next_sample_
                                      : std::min(next_sample_, under_way_.front().first));
}

bool ControlLoop::can_rest(Time now) const {
  // These two need no traffic to show, and may not have shown yet.
  const auto stirs = [&](const Fault& fault) {
    return (fault.kind == Fault::Kind::telemetry || fault.kind == Fault::Kind::pause_storm) &&
           fault.at <= now &&
           (!fault.duration || now <= fault.at + *fault.duration + fault.lag + settings_.interval);
  };
  return may_rest_ && was_idle_ && under_way_.empty() && std::ranges::none_of(faults_, stirs);
}

void ControlLoop::count_rested_rounds(Time now) {
  if (!is_resting_ || now <= next_sample_) return;
  const int64_t rounds = (now - next_sample_ - Time(1)).count() / settings_.interval.count() + 1;
  log_.rounds += static_cast<uint64_t>(rounds);
  next_sample_ += settings_.interval * rounds;
  // The next sample's span starts at the last of them.
  last_sample_ = next_sample_ - settings_.interval;
  channel_.pass(sampler_.sample(last_sample_, limits_));
}

void ControlLoop::end_rest(Time now) {
  count_rested_rounds(now);
  is_resting_ = false;
  plane_.tend(last_sample_, fabric_);
  watchdog_.wake(now);
  timer_.expire_by(next_sample_);
}

void ControlLoop::expect(const Fault& fault) {
  if (switches_) return switches_->poller().expect(fault);
  sampler_.expect(fault);
  channel_.expect(last_sample_, fault);
}

void ControlLoop::forget(const Fault& fault) {
  switches_ ? switches_->poller().forget(fault) : channel_.forget(fault);
}

void ControlLoop::forget(QpId qp) {
  switches_ ? switches_->poller().forget(qp) : sampler_.forget(qp);
  limits_.erase(qp);
}

void ControlLoop::forget_plans(Time now) {
  wake(now);
  for (auto& [at, plan] : std::exchange(under_way_, {})) {
    plan.lose();
    log_changes(std::move(plan));
  }
  lift_limits(now, true);
  next_sample_ = std::max(now, last_sample_ + settings_.interval);
  timer_.expire_by(next_sample_);
}

void ControlLoop::run_round(Time now) {
  ++log_.rounds;
  last_sample_ = now;
  plane_.tend(now, fabric_);
  const Telemetry& sampled = sample(now);
  if (switches_) plane_.publish(switches_->reading());
  incidents_.observe(sampled);
  lift_limits(now, false);
  const Telemetry& telemetry = channel_.pass(sampled);
  // A job may compute for thousands of rounds. The first of them tells the controller enough.
  if (std::exchange(was_idle_, telemetry.is_empty()) && telemetry.is_empty() && !switches_) return;
  std::optional<Plan> plan = plane_.decide(telemetry);
  if (!plan) {
    lift_limits(now, true);  // since nobody else now would
    return;
  }
  log_.add_alerts(*plan);
  if (plan->has_changes()) under_way_.emplace_back(now + settings_.delay, std::move(*plan));
}

const Telemetry& ControlLoop::sample(Time now) {
  return switches_ ? switches_->sample(now) : sampler_.sample(now, limits_);
}

// The logs name each flow by its queue pair.
void ControlLoop::log_changes(Plan plan) {
  for (FlowChange& change : std::exchange(plan.flows, {})) {
    if (!switches_ || switches_->find_queue_pair(change.seen))
      plan.flows.push_back(std::move(change));
  }
  log_.add_changes(std::move(plan));
}

void ControlLoop::carry_out(Time now, Plan& plan) {
  plane_.apply(now, plan, fabric_);
  for (FlowChange& change : plan.flows) {
    if (change.outcome != Outcome::applied) continue;
    if (switches_ && !switches_->find_queue_pair(change.seen)) continue;
    if (change.unpins) {
      fabric_.unpin(now, change.seen.id, change.path);
    } else if (change.moves()) {
      fabric_.pin(now, change.seen.id, change.path);
    }
    if (change.paces()) order(now, change.seen.id, change.limit, change.resume);
  }
  log_changes(std::move(plan));
}

void ControlLoop::order(Time now, QpId qp, Rate limit, Rate resume) {
  fabric_.nic_of(qp).order(
      now, qp, {static_cast<uint64_t>(limit.count()), static_cast<uint64_t>(resume.count())});
  if (limit == Rate()) {
    limits_.erase(qp);
  } else {
    limits_[qp] = limit;
  }
}

void ControlLoop::lift_limits(Time now, bool of_active_flows) {
  for (auto next = limits_.begin(); next != limits_.end();) {
    const QpId qp = (next++)->first;
    if (of_active_flows || !fabric_.is_active(qp)) order(now, qp, Rate(), Rate());
  }
}

std::vector<Incident> ControlLoop::incidents(Time end) {
  // Too short a span would make one pause look like a storm.
  if (last_sample_ == Time() || end - last_sample_ > settings_.interval / 2)
    incidents_.observe(sample(end));
  return incidents_.worst_first();
}

std::vector<FabricReading> ControlLoop::recording() const {
  return switches_ ? switches_->recording() : std::vector<FabricReading>();
}

}  // namespace weir
