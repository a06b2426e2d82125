#include "weir/sdn-controller/guards/flow_guard.h"

#include <fmt/format.h>

#include "weir/sdn-controller/guards/scope.h"

namespace weir::sdn {
namespace {

// Slower than this, a flow's retransmission timer might fire.
constexpr Rate kLowestLimit = 1_Mbps;
// One alarm stands for all the moves that did not take.
constexpr size_t kAnyMove = SIZE_MAX;

}  // namespace

void FlowGuard::review(const Telemetry& telemetry, std::vector<FlowChange>& changes) {
  // sFlow takes some rounds to show a move.
  if (!in_flight_.empty() && !view_.settings().reads_switches()) read_back(telemetry);
  std::erase_if(in_flight_, [&](const auto& flow) { return flow.second.at <= telemetry.at; });
  if (changes.empty()) return;
  links_.follow(telemetry);
  withheld_before_ = std::exchange(withheld_, {});
  std::vector<FlowChange> kept;
  for (FlowChange& change : changes) {
    if (review(telemetry, change)) kept.push_back(std::move(change));
  }
  changes = std::move(kept);
}

void FlowGuard::read_back(const Telemetry& telemetry) {
  for (const FlowSample& flow : telemetry.flows) {
    const auto written = in_flight_.find(flow.id);
    if (written == in_flight_.end() || written->second.at > telemetry.at ||
        written->second.path.empty())
      continue;
    if (written->second.path == flow.path) {
      alerts_.clear(telemetry.at, Alert::Kind::read_back, kAnyMove);
    } else if (telemetry.down.empty()) {
      const Topology& topology = view_.topology();
      alerts_.raise(
          telemetry.at, Alert::Kind::read_back, kAnyMove,
          fmt::format("a flow from {} to {} is not on the path that it was moved to",
                      topology.owner_name(flow.source()), topology.owner_name(flow.destination)));
    }
  }
}

bool FlowGuard::review(const Telemetry& telemetry, FlowChange& change) {
  const FlowSample& flow = change.seen;
  change.at = telemetry.at + view_.settings().delay;
  // The hash is always a safe way.
  if (change.unpins) return is_in_scope(change);
  if (change.path == flow.path) change.path.clear();
  if (in_flight_.contains(flow.id) || (!change.moves() && !change.paces())) return false;
  std::optional<std::string> objection = why_refused(change);
  // Silence must not leave a flow throttled.
  const bool only_eases =
      !change.moves() && flow.limit != Rate() &&
      (change.limit == Rate() || (flow.knows({Figure::limit}) && change.limit > flow.limit));
  if (!objection && !only_eases &&
      (crosses_silent_switch(view_, telemetry, flow.path) ||
       crosses_silent_switch(view_, telemetry, change.path))) {
    objection = "a switch on its path has sent no fresh sample";
  }
  if (objection) {
    change.outcome = Outcome::refused;
    change.reason += "; refused: " + *objection;
  } else if (!is_in_scope(change)) {
    change.outcome = Outcome::shadow;
  } else {
    in_flight_[flow.id] = {change.path, change.at};
    return true;
  }
  withheld_[flow.id] = {change.path, change.limit};
  const auto earlier = withheld_before_.find(flow.id);
  return earlier == withheld_before_.end() || earlier->second != withheld_[flow.id];
}

std::optional<std::string> FlowGuard::why_refused(const FlowChange& change) {
  const FlowSample& flow = change.seen;
  if (change.limit != Rate() && change.limit != kUnknownLimit && change.limit < kLowestLimit)
    return "a limit must be at least 1 Mb/s";
  if (change.resume < Rate()) return "a rate cannot be negative";
  if (change.resume != Rate() &&
      view_.policy().classes[flow.traffic_class].cc != RateControl::dcqcn)
    return "the class has no rate control to resume, which only DCQCN can";
  if (!change.moves()) return std::nullopt;
  const Path& path = change.path;
  if (path.front() != flow.source() || path.back() != far_port(flow.destination))
    return "the path does not join the flow's NICs";
  for (size_t hop = 1; hop < path.size(); ++hop) {
    if (view_.owner(path[hop]) != view_.topology().neighbour(path[hop - 1]) ||
        view_.topology().is_nic(path[hop]))
      return "the path is broken";
    // Shortest paths cannot loop, and in a Clos fabric they cannot deadlock.
    if (!links_.routing().leads_to(path[hop], flow.destination))
      return "it is not a shortest path over links that are up";
  }
  return std::nullopt;
}

bool FlowGuard::is_in_scope(const FlowChange& change) const {
  return writes_along(view_, change.path) &&
         (!change.paces() ||
          writes_to(view_.settings(), view_.topology().neighbour(change.seen.source())));
}

}  // namespace weir::sdn
