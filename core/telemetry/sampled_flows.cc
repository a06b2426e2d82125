#include "weir/core/telemetry/sampled_flows.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

// Longer than a switch's agent keeps an idle flow, or its old total would count as new.
constexpr Time kFlowRemembered = 600_s;

}  // namespace

void SampledFlows::add(Time now, const FlowReading& reading, PortId link) {
  if (view_.topology().is_nic(link)) nics_[reading.key.source] = link;
  const auto [entry, is_new] = flows_.try_emplace(reading.key);
  Flow& flow = entry->second;
  if (is_new) keys_[flow.id = next_id_++] = reading.key;
  auto sighting = std::ranges::find(flow.sightings, link, &Sighting::link);
  if (sighting == flow.sightings.end()) sighting = flow.sightings.insert(sighting, {link, 0, now});
  const uint64_t before = std::exchange(sighting->bytes, reading.bytes);
  if (before == reading.bytes) return;
  // A smaller total has started again from 0.
  flow.unreported += reading.bytes - (reading.bytes > before ? before : 0);
  flow.dscp = reading.dscp;
  flow.last_seen = sighting->last = now;
}

// The latest evidence counts, since a flow may have been moved. It is either a sample from that
// link, or one from beyond the switch to which only that link leads.
std::optional<PortId> SampledFlows::choose_hop(const Flow& flow,
                                               std::span<const PortId> hops) const {
  if (hops.size() == 1) return hops.front();
  std::optional<PortId> chosen;
  Time chosen_at{-1};
  for (const Sighting& sighting : flow.sightings) {
    if (sighting.last <= chosen_at) continue;
    const auto fits = [&](PortId hop) {
      return hop == sighting.link || view_.topology().neighbour(hop) == view_.owner(sighting.link);
    };
    if (std::ranges::count_if(hops, fits) != 1) continue;
    chosen = *std::ranges::find_if(hops, fits);
    chosen_at = sighting.last;
  }
  return chosen;
}

Path SampledFlows::path_of(const Flow& flow, PortId source, PortId destination) {
  Path path{source};
  while (!view_.faces_host(path.back())) {
    const std::optional<PortId> hop = choose_hop(
        flow, links_.routing().next_hops(view_.topology().neighbour(path.back()), destination));
    if (!hop) return {source, far_port(destination)};
    path.push_back(*hop);
  }
  return path;
}

void SampledFlows::report(Telemetry& telemetry) {
  links_.follow(telemetry);
  const std::vector<TrafficClass>& classes = view_.policy().classes;
  for (auto& [key, flow] : flows_) {
    if (flow.unreported == 0) continue;
    const uint64_t bytes = std::exchange(flow.unreported, 0);
    const auto source = nics_.find(key.source);
    const auto destination = nics_.find(key.destination);
    const auto traffic_class = std::ranges::find(classes, flow.dscp, &TrafficClass::dscp);
    if (source == nics_.end() || destination == nics_.end() || traffic_class == classes.end())
      continue;
    FlowSample& sample = telemetry.flows.emplace_back(
        FlowSample{.id = flow.id,
                   .destination = destination->second,
                   .udp_source_port = key.udp_source_port,
                   .traffic_class = static_cast<ClassId>(traffic_class - classes.begin()),
                   .path = path_of(flow, source->second, destination->second),
                   .limit = kUnknownLimit,
                   .unknown = {Figure::cnps, Figure::backlogged, Figure::rate, Figure::limit}});
    // Every switch on its way has sampled the same bytes.
    const size_t switches =
        view_.has_whole_path(sample) ? sample.path.size() - 1 : flow.sightings.size();
    sample.sent = Bytes(static_cast<int64_t>(std::min<uint64_t>(bytes / switches, 1ULL << 42U)));
  }
  std::ranges::sort(telemetry.flows, {}, &FlowSample::id);
  std::erase_if(flows_, [&](const auto& flow) {
    return telemetry.at - flow.second.last_seen > kFlowRemembered &&
           keys_.erase(flow.second.id) != 0;
  });
}

std::optional<FlowKey> SampledFlows::key_of(QpId id) const {
  const auto found = keys_.find(id);
  return found == keys_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace weir
