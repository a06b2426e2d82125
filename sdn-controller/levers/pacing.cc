#include "weir/sdn-controller/levers/pacing.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/sdn-controller/guards/needs.h"
#include "weir/sdn-controller/guards/scope.h"

namespace weir::sdn {
namespace {

// Of its NIC's rate. A waiting flow must keep sending, or it would time out and drop from sight.
constexpr double kTrickle = 0.02;
constexpr double kStarved = 0.9;  // of its share
// Shares of a link that several hosts feed leave this much free, so that its queue drains.
constexpr double kSlack = 0.01;
constexpr double kSameLimit = 0.05;

bool is_about(Rate limit, double wanted) {
  return std::abs(bps(limit) - wanted) <= kSameLimit * wanted;
}

}  // namespace

void HostPacing::weigh(Allocation& allocation) const {
  const std::vector<const FlowSample*>& flows = long_flows_.flows();
  const std::vector<std::optional<PortId>> contended = weights_.apply(flows, allocation.claims);
  for (size_t i = 0; i < flows.size(); ++i) {
    if (!contended[i]) continue;
    // What a tenant leaves unused goes to the others, and it gets it back by doubling.
    if (flows[i]->knows({Figure::backlogged}) && !flows[i]->backlogged)
      allocation.claims[i].ceiling = 2 * long_flows_.throughput(*flows[i]);
    const Tenant* tenant = weights_.tenant_of(*flows[i]);
    allocation.limited_for[i] =
        fmt::format("{} shares {} with other tenants",
                    tenant != nullptr ? "tenant '" + tenant->name + "'" : "a host of no tenant",
                    view_.topology().port_name(*contended[i]));
  }
}

void HostPacing::cap_classes(Allocation& allocation) const {
  std::map<std::pair<PortId, ClassId>, std::vector<size_t>> capped;
  for (size_t i = 0; i < allocation.claims.size(); ++i) {
    for (const PortId port : allocation.claims[i].links) {
      const std::pair queue(port, long_flows_.flows()[i]->traffic_class);
      if (class_caps_.caps().contains(queue)) capped[queue].push_back(i);
    }
  }
  for (const auto& [queue, flows] : capped) {
    const ClassCaps::Cap& cap = class_caps_.caps().at(queue);
    const double each =
        cap.share * bps(view_.rate(queue.first)) / static_cast<double>(flows.size());
    for (const size_t i : flows) {
      allocation.claims[i].ceiling = std::min(allocation.claims[i].ceiling, each);
      allocation.limited_for[i] = fmt::format(
          "its class keeps to {:.0f}% of {}, where it made class '{}' late", 100 * cap.share,
          view_.topology().port_name(queue.first), view_.policy().classes[cap.protects].name);
    }
  }
}

HostPacing::Allocation HostPacing::allocate(const std::map<QpId, FlowChange*>& moves,
                                            const Interleaver::Turns& turns) const {
  const std::vector<const FlowSample*>& flows = long_flows_.flows();
  Allocation allocation{
      .claims = {}, .limited_for = std::vector<std::string>(flows.size()), .shares = {}};
  std::vector<int> users(view_.topology().port_count());
  for (const FlowSample* flow : flows) {
    const auto move = moves.find(flow->id);
    allocation.claims.push_back(
        {move != moves.end() && move->second->moves() ? move->second->path : flow->path});
    for (const PortId port : allocation.claims.back().links) ++users[port];
  }
  weigh(allocation);
  if (!class_caps_.caps().empty()) cap_classes(allocation);
  for (size_t i = 0; i < flows.size(); ++i) {
    const auto waits = turns.waiting.find(flows[i]);
    if (waits == turns.waiting.end()) continue;
    allocation.claims[i].ceiling =
        kTrickle * bps(view_.rate(flows[i]->source())) / users[flows[i]->source()];
    allocation.limited_for[i] = "its job waits while another periodic job finishes its burst on " +
                                view_.topology().port_name(waits->second);
  }
  std::vector<double> capacities = long_flows_.capacities();
  for (PortId port = 0; port < users.size(); ++port) {
    if (users[port] > 1 && !view_.topology().is_nic(port)) capacities[port] *= 1 - kSlack;
  }
  allocation.shares = fair_shares(allocation.claims, std::move(capacities));
  return allocation;
}

bool HostPacing::can_be_paced(const Allocation& allocation, size_t flow) const {
  return long_flows_.flows()[flow]->knows(needs::kChangeOfLimit) &&
         long_flows_.knows_load_on(allocation.claims[flow].links);
}

// The starved flows; and, so that lifting them builds no queue, those that have taken their room.
std::vector<bool> HostPacing::find_resumed(const Telemetry& telemetry,
                                           const Allocation& allocation) const {
  // Towards a slow host a link's rate is no guide to a flow's share.
  std::set<PortId> held_back;
  for (const QueueSample& queue : telemetry.queues) {
    const bool may_be_paused = !queue.knows({Figure::paused}) || queue.paused > Time();
    if (may_be_paused && view_.faces_host(queue.port)) held_back.insert(queue.port);
  }
  const std::vector<const FlowSample*>& flows = long_flows_.flows();
  std::vector<bool> resumed(flows.size());
  std::vector<bool> needed(view_.topology().port_count());
  std::vector<double> offered(needed.size());
  for (size_t i = 0; i < flows.size(); ++i) {
    resumed[i] = can_be_paced(allocation, i) &&
                 bps(flows[i]->rate) < kStarved * allocation.shares[i] &&
                 !held_back.contains(flows[i]->path.back());
    for (const PortId port : allocation.claims[i].links) {
      if (resumed[i]) needed[port] = true;
      offered[port] += std::max(allocation.shares[i], bps(flows[i]->rate));
    }
  }
  for (size_t i = 0; i < flows.size(); ++i) {
    if (bps(flows[i]->rate) * kStarved <= allocation.shares[i]) continue;
    resumed[i] = std::ranges::any_of(allocation.claims[i].links, [&](PortId port) {
      return needed[port] && offered[port] > bps(view_.rate(port)) &&
             !view_.topology().is_nic(port);
    });
  }
  return resumed;
}

void HostPacing::propose(const Telemetry& telemetry, Plan& plan) {
  long_flows_.update(telemetry);
  interleaver_.observe(telemetry);
  class_caps_.observe(telemetry);
  if (telemetry.at < settled_at_) return;
  std::map<QpId, FlowChange*> earlier;
  for (FlowChange& change : plan.flows) {
    if (!change.moves() || may_move(view_, telemetry, change.seen, change.path))
      earlier[change.seen.id] = &change;
  }
  const Interleaver::Turns turns = interleaver_.take_turns(long_flows_);
  long_flows_.leave_out(turns.ending);
  const Allocation allocation = allocate(earlier, turns);
  const std::vector<bool> resumed = find_resumed(telemetry, allocation);

  std::vector<FlowChange> added;
  for (size_t i = 0; i < allocation.shares.size(); ++i) {
    const FlowSample& flow = *long_flows_.flows()[i];
    if (!can_be_paced(allocation, i)) continue;
    if (!resumed[i] && allocation.limited_for[i].empty() && flow.limit == Rate()) continue;
    const bool can_resume = view_.policy().classes[flow.traffic_class].cc == RateControl::dcqcn;
    const Rate share = std::max(to_rate(allocation.shares[i]), 1_Mbps);
    FlowChange change{.seen = flow};
    if (!allocation.limited_for[i].empty()) {
      change.limit = is_about(flow.limit, bps(share)) ? flow.limit : share;
      change.reason = "limit: " + allocation.limited_for[i];
    } else if (flow.limit != Rate()) {
      change.reason = "release: nothing needs its room any longer";
    } else if (share < flow.rate) {
      change.reason =
          fmt::format("yield: at {} it crowds out a starved flow, and its fair share is {}",
                      approximately(flow.rate), approximately(share));
    } else {
      change.reason = fmt::format("resume: rate control holds it at {}, and its fair share is {}",
                                  approximately(flow.rate), approximately(share));
    }
    if (can_resume && resumed[i]) change.resume = share;
    if (const auto other = earlier.find(flow.id); other != earlier.end()) {
      if (change.limit == flow.limit) continue;
      other->second->limit = change.limit;
      other->second->resume = change.resume;
      other->second->reason += "; " + change.reason;
    } else if (change.paces()) {
      added.push_back(std::move(change));
    }
  }
  for (const FlowSample& flow : telemetry.flows) {
    if (flow.limit <= Rate() || earlier.contains(flow.id) || !long_flows_.is_short(flow)) continue;
    added.push_back({.seen = flow, .reason = "release: it is no longer a long flow"});
  }
  if (!added.empty()) settled_at_ = telemetry.at + view_.settings().delay;
  std::ranges::move(added, std::back_inserter(plan.flows));
}

}  // namespace weir::sdn
