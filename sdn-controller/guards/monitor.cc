#include "weir/sdn-controller/guards/monitor.h"

#include <fmt/format.h>

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

using Kind = Alert::Kind;

constexpr int kSamplesWithoutMarks = 3;
constexpr int kSamplesOfSlowness = 3;
constexpr int kPatienceWithSlowness = 4;  // times `storm_after`

}  // namespace

void Monitor::observe(const Telemetry& telemetry) {
  bool may_be_fault = false;
  for (const QueueSample& queue : telemetry.queues) {
    watch_marks(telemetry, queue);
    may_be_fault |=
        queue.watchdog || queue.is_stuck() || (queue.was_paused() && view_.faces_host(queue.port));
    // The watchdog's action stops the pause counter on some chips, which is no sign of recovery.
    if (!queue.watchdog) continue;
    for (const Kind kind : {Kind::storm, Kind::deadlock}) {
      if (alerts_.is_active(kind, view_.index(queue))) note(telemetry, kind, queue);
    }
  }
  if (may_be_fault) watch_pauses(telemetry);
  watch_silence(telemetry);
  clear_recovered(telemetry);
}

Monitor::Symptom& Monitor::note(const Telemetry& telemetry, Kind kind, const QueueSample& queue) {
  Symptom& symptom =
      symptoms_.try_emplace({kind, view_.index(queue)}, Symptom{queue.port, telemetry.at})
          .first->second;
  if (std::exchange(symptom.last_seen, telemetry.at) != telemetry.at) {
    symptom.lasted += queue.span;
    ++symptom.samples;
  }
  symptom.shown_by = kind == Kind::no_marks   ? needs::kNoMarks
                     : kind == Kind::deadlock ? needs::kDeadlock
                                              : needs::kPausesByAHost;
  symptom.shown_by.remove(queue.unknown);
  return symptom;
}

bool Monitor::has_lasted(const Telemetry& telemetry, Kind kind, const QueueSample& queue) {
  const Time enough = view_.settings().guards.storm_after;
  const Symptom& symptom = note(telemetry, kind, queue);
  // Each end of a storm leaves one sample that is paused only in part.
  if (kind == Kind::slow_receiver)
    return symptom.samples >= kSamplesOfSlowness &&
           telemetry.at - symptom.first_seen + queue.span >= enough;
  // A very slow receiver's pauses are long too, but they end.
  const bool is_slow = alerts_.is_active(Kind::slow_receiver, view_.index(queue));
  return queue.watchdog || symptom.lasted >= enough * (is_slow ? kPatienceWithSlowness : 1);
}

void Monitor::watch_pauses(const Telemetry& telemetry) {
  for (const Congestion& congestion : finder_.find(telemetry)) {
    if (congestion.cause > Cause::slow_receiver) continue;
    const QueueSample& root = *congestion.root;
    const Kind kind = congestion.cause == Cause::deadlock ? Kind::deadlock
                      : congestion.cause == Cause::storm  ? Kind::storm
                                                          : Kind::slow_receiver;
    if (!has_lasted(telemetry, kind, root)) continue;
    const std::string queue = view_.name_of(root.port, root.traffic_class);
    const std::string& peer = view_.topology().owner_name(far_port(root.port));
    std::string text = fmt::format("a PFC deadlock holds {}", queue);
    if (kind == Kind::storm) {
      text = fmt::format("{} sends a pause storm, which holds {}", peer, queue);
    } else if (kind == Kind::slow_receiver) {
      text = fmt::format("{} is a slow receiver: it pauses {}", peer, queue);
      if (root.knows({Figure::paused}))
        text += fmt::format(", for {:.0f}% of the time", 100 * root.paused_share());
    }
    alerts_.raise(telemetry.at, kind, view_.index(root), text);
  }
}

void Monitor::watch_marks(const Telemetry& telemetry, const QueueSample& queue) {
  if (!queue.knows(needs::kNoMarks)) return;
  if (queue.marks > 0 || queue.packets == 0 || !view_.class_of(queue).marks) return;
  // Packets are marked as they leave, by the depth that is behind them.
  if (queue.depth <= queue.thresholds.kmax + view_.largest_frame() * 2) return;
  if (note(telemetry, Kind::no_marks, queue).samples < kSamplesWithoutMarks) return;
  alerts_.raise(telemetry.at, Kind::no_marks, view_.index(queue),
                fmt::format("{}, holds {}, over its Kmax of {}, and marks nothing; check that the "
                            "hosts set ECT and that the switch took the setting",
                            view_.name_of(queue.port, queue.traffic_class),
                            approximately(queue.depth), approximately(queue.thresholds.kmax)));
}

void Monitor::watch_silence(const Telemetry& telemetry) {
  std::erase_if(silent_since_, [&](const auto& node) {
    if (std::ranges::binary_search(telemetry.silent, node.first)) return false;
    alerts_.clear(telemetry.at, Kind::stale, node.first);
    return true;
  });
  for (const NodeId node : telemetry.silent) {
    const Time since = silent_since_.emplace(node, telemetry.at).first->second;
    if (telemetry.at - since < view_.settings().guards.stale_after ||
        alerts_.is_active(Kind::stale, node))
      continue;
    alerts_.raise(telemetry.at, Kind::stale, node,
                  fmt::format("{} has sent no fresh sample since {}, so nothing on it is changed",
                              view_.topology().node(node).name, approximately(since)));
  }
}

bool Monitor::may_be_hidden(const Telemetry& telemetry, Kind kind, size_t queue,
                            const Symptom& symptom) const {
  return std::ranges::any_of(telemetry.queues, [&](const QueueSample& sample) {
    // Any queue may be in a deadlock's circle.
    return !sample.knows(symptom.shown_by) &&
           (kind == Kind::deadlock || view_.index(sample) == queue);
  });
}

void Monitor::clear_recovered(const Telemetry& telemetry) {
  std::erase_if(symptoms_, [&](const auto& entry) {
    const auto& [key, symptom] = entry;
    if (symptom.last_seen == telemetry.at ||
        std::ranges::binary_search(telemetry.silent, view_.owner(symptom.port)))
      return false;
    // A circle cannot be followed through a switch that is silent.
    if (key.first == Kind::deadlock && !telemetry.silent.empty()) return false;
    // Traffic to a slow host comes and goes, and the host stays slow.
    if (key.first == Kind::slow_receiver &&
        telemetry.at - symptom.last_seen <
            view_.settings().guards.storm_after * kPatienceWithSlowness)
      return false;
    if (may_be_hidden(telemetry, key.first, key.second, symptom)) return false;
    alerts_.clear(telemetry.at, key.first, key.second);
    return true;
  });
}

}  // namespace weir::sdn
