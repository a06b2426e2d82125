#include "weir/core/metrics/incident_log.h"

namespace weir {
namespace {

constexpr size_t kIncidentsKept = 100;
constexpr size_t kFlowsKept = 64;
constexpr size_t kVictimsKept = 1024;

template <class Amount>
void add_within(std::map<QpId, Amount>& totals, size_t most, QpId qp, Amount amount) {
  if (totals.size() < most || totals.contains(qp)) totals[qp] += amount;
}

void extend(Incident& incident, const Congestion& congestion) {
  const QueueSample& root = *congestion.root;
  incident.until = root.at;
  incident.duration += root.span;
  incident.peak = std::max(incident.peak, root.watermark);
  incident.sent += root.sent;
  incident.marks += root.marks;
  incident.drops += root.drops;
  incident.root_paused += root.paused;
  incident.most_flows = std::max(incident.most_flows, congestion.flows.size());
  for (const FlowSample* flow : congestion.flows)
    add_within(incident.flows, kFlowsKept, flow->id, flow->sent);
  for (const Congestion::Pause& pause : congestion.pauses) {
    incident.pauses[pause.port].after = pause.after;
    incident.pauses[pause.port].duration += pause.duration;
  }
  for (const auto& [flow, paused] : congestion.victims)
    add_within(incident.victims, kVictimsKept, flow->id, paused);
}

}  // namespace

Time Incident::time_paused() const {
  Time total;
  for (const auto& [paused, pause] : pauses) total += pause.duration;
  return total;
}

void IncidentLog::observe(const Telemetry& telemetry) {
  for (const Congestion& congestion : finder_.find(telemetry)) {
    const QueueSample& root = *congestion.root;
    const Incident fresh{congestion.cause, root.port, root.traffic_class, root.at - root.span};
    extend(incidents_.try_emplace({view_.index(root), congestion.cause}, fresh).first->second,
           congestion);
  }
}

// A fault that begins or ends inside a sample makes that one sample look like something milder.
bool IncidentLog::is_edge_of_graver(const Incident& incident) const {
  const Time interval = view_.settings().interval;
  if (incident.duration > interval * 2) return false;
  for (const Cause graver : {Cause::deadlock, Cause::storm, Cause::slow_receiver}) {
    const auto found =
        incidents_.find({view_.index(incident.port, incident.traffic_class), graver});
    if (graver < incident.cause && found != incidents_.end() &&
        found->second.duration > incident.duration &&
        incident.from >= found->second.from - interval * 2 &&
        incident.until <= found->second.until + interval * 2)
      return true;
  }
  return false;
}

std::vector<Incident> IncidentLog::worst_first() const {
  using Gravity = std::tuple<bool, Time, Time, Bytes>;
  std::vector<std::pair<Gravity, const Incident*>> ranked;
  for (const auto& [key, incident] : incidents_) {
    if (is_edge_of_graver(incident)) continue;
    ranked.emplace_back(Gravity{incident.cause <= Cause::slow_receiver, incident.time_paused(),
                                incident.duration, incident.peak},
                        &incident);
  }
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Incident> worst;
  for (size_t i = 0; i < std::min(ranked.size(), kIncidentsKept); ++i)
    worst.push_back(*ranked[i].second);
  return worst;
}

}  // namespace weir
