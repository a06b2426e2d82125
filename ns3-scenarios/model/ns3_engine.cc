#include "weir/ns3-scenarios/model/ns3_engine.h"

#include <ns3/simulator.h>

#include <functional>
#include <utility>

namespace weir::sim {

void use_picoseconds() {
  if (ns3::Time::GetResolution() != ns3::Time::PS) ns3::Time::SetResolution(ns3::Time::PS);
}

class Ns3Engine::Trigger final : public ns3::EventImpl {
 public:
  Trigger(Ns3Engine& engine, uint32_t context, std::function<void()> action)
      : engine_(engine), context_(context), action_(std::move(action)) {}

  void fire_at(Time at) {
    Ref();  // which ns-3 takes over
    ns3::Simulator::ScheduleWithContext(context_, to_ns3(at - engine_.now()),
                                        static_cast<ns3::EventImpl*>(this));
  }
  // Unless an earlier call has seen to that.
  void fire_by(Time at) {
    if (at < (pending_.empty() ? kNever : pending_.back())) fire_at(pending_.emplace_back(at));
  }

 private:
  void Notify() override {
    if (!pending_.empty() && engine_.now() == pending_.back()) pending_.pop_back();
    engine_.is_in_event_ = true;
    if (!engine_.is_stopped()) action_();
    engine_.is_in_event_ = false;
    engine_.carry_on();
  }

  Ns3Engine& engine_;
  uint32_t context_;
  std::function<void()> action_;
  std::vector<Time> pending_;  // by fire_by(), latest first
};

Ns3Engine::Ns3Engine()
    : coordinator_timer_(
          ns3::Create<Trigger>(*this, ns3::Simulator::NO_CONTEXT, [this] { run_coordinator(); })),
      end_of_round_(
          ns3::Create<Trigger>(*this, ns3::Simulator::NO_CONTEXT, [this] { coordinate(now()); })) {
  use_picoseconds();
}

// ns-3 may still hold them, and would call into a model that is gone.
Ns3Engine::~Ns3Engine() {
  for (const ns3::Ptr<Trigger>& trigger : triggers_) {
    if (trigger) trigger->Cancel();
  }
  coordinator_timer_->Cancel();
  end_of_round_->Cancel();
}

Time Ns3Engine::now() const { return from_ns3(ns3::Simulator::Now()); }

void Ns3Engine::set_context(Scheduler& node, uint32_t ns3_node_id) {
  triggers_.resize(nodes_.size());
  triggers_[node.index()] =
      ns3::Create<Trigger>(*this, ns3_node_id, [this, &node] { run_node(node); });
}

void Ns3Engine::schedule_arrival(const Scheduler& receiver, Time at) {
  triggers_[receiver.index()]->fire_at(at);
}

void Ns3Engine::reschedule(Scheduler& node) {
  if (!node.is_next_an_arrival()) triggers_[node.index()]->fire_by(node.next_time());
}

void Ns3Engine::on_outside_call() {
  if (!is_in_event_) coordinate_soon();
}

// ns-3 puts it after the events that it has for this instant.
void Ns3Engine::coordinate_soon() { end_of_round_->fire_by(now()); }

void Ns3Engine::run_coordinator() {
  if (coordinator().next_time() <= now()) coordinate(now());
}

void Ns3Engine::run_node(Scheduler& node) {
  run_coordinator();
  if (is_stopped()) return;
  node.run_until(now(), main_worker_);
  settle();
  reschedule(node);
}

void Ns3Engine::carry_on() {
  if (main_worker_.reports.empty()) visit_if_due();
  if (is_stopped()) return ns3::Simulator::Stop();
  if (!main_worker_.reports.empty()) coordinate_soon();
  coordinator_timer_->fire_by(coordinator().next_time());
}

}  // namespace weir::sim
