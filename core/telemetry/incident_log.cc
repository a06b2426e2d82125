#include "weir/core/telemetry/incident_log.h"

namespace weir {
namespace {

constexpr size_t kEpisodesOfSlowness = 3;
// A host and a switch count one flow's bytes at slightly different moments.
constexpr double kSameRate = 1.02;

template <class Amount>
void add_within(std::map<QpId, Amount>& totals, size_t most, QpId qp, Amount amount) {
  if (totals.size() < most || totals.contains(qp)) totals[qp] += amount;
}

Incident incident_of(const Congestion& congestion) {
  const QueueSample& root = *congestion.root;
  Incident incident{congestion.cause, root.port,  root.traffic_class, root.at - root.span,
                    root.at,          root.span,  root.watermark,     root.sent,
                    root.marks,       root.drops, root.paused,        congestion.flows.size()};
  incident.pauses_received = root.pauses_received;
  for (const FlowSample* flow : congestion.flows)
    add_within(incident.flows, kIncidentFlowsKept, flow->id, flow->sent);
  for (const Congestion::Pause& pause : congestion.pauses)
    incident.pauses[pause.port] = {pause.after, pause.duration};
  for (const auto& [flow, paused] : congestion.victims)
    add_within(incident.victims, kIncidentVictimsKept, flow->id, paused);
  return incident;
}

void absorb(Incident& incident, const Incident& more) {
  if (more.from > incident.until) ++incident.episodes;
  incident.from = std::min(incident.from, more.from);
  incident.until = std::max(incident.until, more.until);
  incident.duration += more.duration;
  incident.peak = std::max(incident.peak, more.peak);
  incident.sent += more.sent;
  incident.marks += more.marks;
  incident.drops += more.drops;
  incident.root_paused += more.root_paused;
  incident.pauses_received += more.pauses_received;
  incident.most_flows = std::max(incident.most_flows, more.most_flows);
  for (const auto& [flow, sent] : more.flows)
    add_within(incident.flows, kIncidentFlowsKept, flow, sent);
  for (const auto& [port, pause] : more.pauses)
    incident.pauses[port] = {pause.after, incident.pauses[port].duration + pause.duration};
  for (const auto& [flow, paused] : more.victims)
    add_within(incident.victims, kIncidentVictimsKept, flow, paused);
}

}  // namespace

Time Incident::time_paused() const {
  Time total;
  for (const auto& [paused, pause] : pauses) total += pause.duration;
  return total;
}

// A backlog outlasts what built it, and one sample cannot see that: the last sender of an incast
// looks like a lone flow on a full link.
Cause IncidentLog::first_cause_of(const Congestion& congestion) const {
  const QueueSample& root = *congestion.root;
  const size_t queue = view_.index(root);
  if (congestion.cause < Cause::incast) return congestion.cause;
  if (root.watchdog && incidents_.contains({queue, Cause::deadlock})) return Cause::deadlock;
  if (view_.settings().reads_switches()) return congestion.cause;

  Bytes offered;
  for (const FlowSample* flow : congestion.flows) offered += flow->sent;
  const bool has_one_sender = congestion.cause != Cause::incast &&
                              (congestion.flows.size() < 2 || view_.faces_host(root.port));
  if (!has_one_sender || offered > root.sent.scaled(kSameRate) + view_.largest_frame() * 2)
    return congestion.cause;
  const Incident* latest = nullptr;
  for (const Cause cause : {Cause::incast, Cause::hash_collision, Cause::oversubscription}) {
    const auto found = incidents_.find({queue, cause});
    if (found != incidents_.end() && (latest == nullptr || found->second.until > latest->until))
      latest = &found->second;
  }
  return latest == nullptr ? congestion.cause : latest->cause;
}

void IncidentLog::observe(const Telemetry& telemetry) {
  for (const Congestion& congestion : finder_.find(telemetry)) {
    Incident seen = incident_of(congestion);
    seen.cause = first_cause_of(congestion);
    const auto [entry, added] =
        incidents_.try_emplace({view_.index(*congestion.root), seen.cause}, seen);
    if (!added) absorb(entry->second, seen);
  }
}

// A very slow receiver pauses for whole samples too, and then takes a little, again and again.
void IncidentLog::merge_broken_storms() {
  std::erase_if(incidents_, [&](const auto& entry) {
    const Incident& storm = entry.second;
    const auto slow = incidents_.find({entry.first.first, Cause::slow_receiver});
    if (storm.cause != Cause::storm || slow == incidents_.end() ||
        storm.episodes < kEpisodesOfSlowness)
      return false;
    absorb(slow->second, storm);
    return true;
  });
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

std::vector<Incident> IncidentLog::worst_first() {
  merge_broken_storms();
  using Gravity = std::tuple<bool, Time, Time, uint64_t, Bytes, uint64_t>;
  std::vector<std::pair<Gravity, const Incident*>> ranked;
  for (const auto& [key, incident] : incidents_) {
    if (is_edge_of_graver(incident)) continue;
    ranked.emplace_back(
        Gravity{incident.cause <= Cause::link_failure, incident.time_paused(), incident.duration,
                incident.pauses_received, incident.peak, incident.drops + incident.marks},
        &incident);
  }
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Incident> worst;
  for (size_t i = 0; i < std::min(ranked.size(), kIncidentsKept); ++i)
    worst.push_back(*ranked[i].second);
  return worst;
}

}  // namespace weir
