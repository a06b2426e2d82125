#include "weir/core/engine/engine.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace weir {

Engine::Engine() : coordinator_(*this, std::numeric_limits<NodeIndex>::max(), 0) {}

Scheduler& Engine::add_node(uint32_t ports) {
  is_touched_.push_back(false);
  return nodes_.emplace_back(*this, static_cast<NodeIndex>(nodes_.size()), ports);
}

void Engine::limit_lookahead(Time delay) { lookahead_ = std::clamp(delay, Time(1), lookahead_); }

void Engine::visit_when(std::atomic<bool>& is_due, std::function<void(Time now)> visit) {
  is_visit_due_ = &is_due;
  // Until time has passed there is nothing to see, and the visit stays due.
  visit_ = [&is_due, action = std::move(visit)](Time now) {
    if (now > Time()) return action(now);
    is_due = true;
  };
}

uint64_t Engine::arrivals() const {
  uint64_t arrivals = 0;
  for (const Scheduler& node : nodes_) arrivals += node.arrivals();
  return arrivals;
}

Worker& Engine::touch(Scheduler& node) {
  on_outside_call();
  if (&node != &coordinator_ && !is_touched_[node.index()]) {
    is_touched_[node.index()] = true;
    touched_.push_back(node.index());
  }
  return main_worker_;
}

void Engine::settle() {
  for (std::vector<NodeIndex>* const changed : {&touched_, &main_worker_.mailed}) {
    // Those that were mailed have sent nothing, so neither list grows while it is read.
    for (const NodeIndex index : *changed) {
      is_touched_[index] = false;
      nodes_[index].exchange_mail(main_worker_);
      reschedule(nodes_[index]);
    }
    changed->clear();
  }
}

void Engine::coordinate(Time now) {
  while (!is_stopped_ && (!main_worker_.reports.empty() || coordinator_.next_time() <= now)) {
    std::swap(reports_, main_worker_.reports);
    if (reports_.size() > 1) {
      std::ranges::stable_sort(
          reports_, {}, [](const Report& report) { return std::pair(report.at, report.source); });
    }
    for (const Report& report : reports_) {
      if (!is_stopped_) report.handle(report.at);
    }
    reports_.clear();
    if (!is_stopped_) coordinator_.run_until(now, main_worker_);
  }
  settle();
}

}  // namespace weir
