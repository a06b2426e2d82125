#include "weir/core/fabric/watchdog.h"

namespace weir {

Watchdog::Watchdog(const FabricConfig& config, Fabric& fabric, Scheduler& scheduler)
    : policy_(config.policy), fabric_(fabric), timer_(scheduler, *this) {
  if (!policy_.watchdog) return;
  storming_.resize(config.topology.port_count());
  for (const PortId port : config.topology.switch_ports()) {
    for (ClassId id = 0; id < policy_.class_count(); ++id) {
      if (policy_.classes[id].lossless) watched_.push_back({port, id});
    }
  }
}

void Watchdog::start() {
  if (policy_.watchdog) timer_.expire_by(next_poll_ = policy_.watchdog->poll);
}

void Watchdog::wake(Time now) {
  is_resting_ = false;
  if (!policy_.watchdog) return;
  const Time poll = policy_.watchdog->poll;
  if (next_poll_ < now)
    next_poll_ += poll * ((now - next_poll_ - Time(1)).count() / poll.count() + 1);
  timer_.expire_by(next_poll_);
}

void Watchdog::on_timer(Time now) {
  for (Watched& watched : watched_) poll(now, watched);
  next_poll_ = now + policy_.watchdog->poll;
  if (!is_resting_) timer_.expire_by(next_poll_);
}

void Watchdog::poll(Time now, Watched& watched) {
  const WatchdogSettings& settings = *policy_.watchdog;
  const Priority priority = policy_.classes[watched.traffic_class].priority;
  SwitchPort& port = fabric_.switch_port(watched.port);
  // This counts the pauses that arrive, obeyed or not, so the action cannot pass for a recovery.
  const Time total = port.flow_control().counters(now, priority).paused;
  const Time paused = total - std::exchange(watched.paused_total, total);
  const bool continues =
      watched.storm ? paused == Time() : paused == settings.poll && !port.queue(priority).empty();
  watched.streak = continues ? watched.streak + settings.poll : Time();
  if (watched.streak < (watched.storm ? settings.restore : settings.detect)) return;

  watched.streak = Time();
  if (watched.storm) {
    storms_[*watched.storm].restored = now;
    watched.storm.reset();
  } else {
    watched.storm = storms_.size();
    storms_.push_back({watched.port, watched.traffic_class, now});
  }
  storming_[watched.port] ^= mask_of(priority);
  act(now, watched.port);
}

void Watchdog::act(Time now, PortId port) {
  const WatchdogSettings::Action action = policy_.watchdog->action;
  if (action == WatchdogSettings::Action::drop) {
    fabric_.switch_port(port).discard(now, storming_[port]);
  } else if (action == WatchdogSettings::Action::forward) {
    fabric_.port(port).ignore_pauses(now, storming_[port]);
  }
}

}  // namespace weir
