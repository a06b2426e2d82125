#include "weir/core/run/fault_injector.h"

#include <algorithm>

namespace weir {

FaultInjector::FaultInjector(const Scenario& scenario, Fabric& fabric, Scheduler& scheduler,
                             ControlPlane& plane, ControlLoop& control)
    : fabric_(fabric), plane_(plane), control_(control), timer_(scheduler, *this) {
  for (const Fault& fault : scenario.faults) add(fault);
}

void FaultInjector::plan(Time at, const Fault& fault, bool begins) {
  const auto insert = [&](const Action& action) {
    coming_.insert(std::ranges::upper_bound(coming_, action.at, {}, &Action::at), action);
  };
  insert({at, &fault, begins, false});
  if (fault.kind == Fault::Kind::down) insert({at + fault.reroute_after, &fault, begins, true});
}

void FaultInjector::add(const Fault& fault) {
  plan(fault.at, fault, true);
  if (fault.duration) plan(fault.at + *fault.duration, fault, false);
}

void FaultInjector::lift(Time now, Fault& fault) {
  if (fault.duration && fault.at + *fault.duration <= now) return;
  const bool has_begun = fault.at <= now;
  std::erase_if(coming_, [&](const Action& action) {
    return action.fault == &fault && !(has_begun && action.begins);
  });
  fault.duration = std::max(Time(), now - fault.at);
  if (has_begun) plan(now, fault, false);
}

bool FaultInjector::is_done_with(const Fault& fault) const {
  return fault.duration && std::ranges::count(coming_, &fault, &Action::fault) == 0;
}

void FaultInjector::start() {
  if (!coming_.empty()) timer_.expire_by(coming_.front().at);
}

void FaultInjector::on_timer(Time now) {
  control_.wake(now);
  for (; !coming_.empty() && coming_.front().at <= now; coming_.pop_front()) {
    const auto& [at, fault, begins, reroutes] = coming_.front();
    if (reroutes) {
      fabric_.reroute(now, fault->ports, !begins);
      plane_.links_changed(fault->ports, !begins);
    } else {
      for (const PortId port : fault->ports) apply(now, *fault, begins, port);
      if (fault->kind == Fault::Kind::routing_loop) plane_.loop_changed(*fault, begins);
    }
  }
  start();
}

void FaultInjector::apply(Time now, const Fault& fault, bool begins, PortId port) {
  switch (fault.kind) {
    case Fault::Kind::down:
    case Fault::Kind::loss:
    case Fault::Kind::crc_errors:
      for (const PortId end : {port, far_port(port)}) {
        begins ? fabric_.port(end).add_impairment(fault)
               : fabric_.port(end).remove_impairment(fault);
      }
      break;
    case Fault::Kind::slow_receiver:
      fabric_.nic(port).limit_drain(now, fabric_.port(port).link().rate.scaled(fault.drain_share),
                                    begins);
      break;
    case Fault::Kind::pause_storm:
      fabric_.nic(port).hold_peer(now, begins);
      break;
    case Fault::Kind::telemetry:  // the telemetry channel looks these up for itself
      break;
    case Fault::Kind::routing_loop: {
      Switch& owner = fabric_.switch_port(port).owner();
      begins ? owner.add_detour({fault.host, port}) : owner.remove_detour({fault.host, port});
    }
  }
}

bool FaultInjector::may_yet_help(Time now) const {
  return std::ranges::any_of(coming_,
                             [&](const Action& action) { return action.fault->at <= now; });
}

std::optional<Time> FaultInjector::first_missed() const {
  for (const Action& action : coming_) {
    if (action.begins && !action.reroutes) return action.at;
  }
  return std::nullopt;
}

}  // namespace weir
