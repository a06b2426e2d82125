#include "weir/sdn-controller/levers/placement.h"

#include <fmt/format.h>

#include "weir/sdn-controller/guards/needs.h"
#include "weir/sdn-controller/guards/scope.h"
#include "weir/sdn-controller/levers/path_balancer.h"

namespace weir::sdn {
namespace {

// The old path's queue still sends CNPs after a move, so a flow may need resuming again.
constexpr int kRoundsOfAftercare = 3;
constexpr double kBelowItsShare = 0.95;

}  // namespace

void PathPlacement::propose(const Telemetry& telemetry, Plan& plan) {
  links_.follow(telemetry);
  long_flows_.update(telemetry);
  // Until then samples still show the old paths.
  if (telemetry.at < settled_at_) return;
  std::erase_if(relieved_until_, [&](const auto& flow) { return flow.second < telemetry.at; });
  std::map<QpId, FlowChange> changes;
  place(telemetry, changes);
  // A withheld move frees nothing.
  const auto is_withheld = [&](const auto& change) {
    return !may_move(view_, telemetry, change.second.seen, change.second.path);
  };
  for (auto next = changes.begin(); next != changes.end();) {
    const auto change = next++;
    if (is_withheld(*change)) plan.flows.push_back(std::move(changes.extract(change).mapped()));
  }
  if (!relieved_until_.empty()) resume_relieved(changes);
  if (!changes.empty()) settled_at_ = telemetry.at + view_.settings().delay;
  for (auto& [id, change] : changes) plan.flows.push_back(std::move(change));
}

void PathPlacement::place(const Telemetry& telemetry, std::map<QpId, FlowChange>& changes) {
  const std::vector<double> demands = demands_of(view_, long_flows_.flows());
  std::vector<std::pair<const FlowSample*, double>> flows;
  flows.reserve(demands.size());
  for (size_t i = 0; i < demands.size(); ++i)
    flows.emplace_back(long_flows_.flows()[i], demands[i]);
  // A round may not get through them all, so each starts somewhere else.
  if (!flows.empty())
    std::rotate(flows.begin(),
                flows.begin() + static_cast<ptrdiff_t>(mix(rounds_++) % flows.size()), flows.end());
  for (const FlowSample& flow : telemetry.flows) {
    if (!links_.is_up(flow.path) && !long_flows_.contains(flow))
      flows.emplace_back(&flow, long_flows_.throughput(flow));
  }
  std::vector<PathBalancer::Flow> present;
  present.reserve(flows.size());
  for (const auto& [flow, demand] : flows)
    present.push_back({flow->destination, demand, flow->path});
  PathBalancer after(view_, links_.routing(), std::move(present));
  const std::vector<double> before = after.loads();
  for (size_t i = 0; i < flows.size(); ++i) {
    if (!links_.is_up(flows[i].first->path)) after.replace_path(i);
  }
  after.balance();
  // A link with an unknown load is not known to be the emptier.
  const auto is_moved = [&](size_t i) {
    const Path& path = flows[i].first->path;
    const auto is_new_and_unknown = [&](PortId port) {
      return !long_flows_.knows_load_on({&port, 1}) && std::ranges::count(path, port) == 0;
    };
    return after.path(i) != path &&
           (!links_.is_up(path) || std::ranges::none_of(after.path(i), is_new_and_unknown));
  };

  std::vector<bool> vacated(before.size());
  for (size_t i = 0; i < flows.size(); ++i) {
    if (!is_moved(i) || !may_move(view_, telemetry, *flows[i].first, after.path(i))) continue;
    for (const PortId port : flows[i].first->path) vacated[port] = true;
  }
  const Topology& topology = view_.topology();
  const Time until =
      telemetry.at + view_.settings().delay + view_.settings().interval * kRoundsOfAftercare;
  for (size_t i = 0; i < flows.size(); ++i) {
    const FlowSample& flow = *flows[i].first;
    const PortId crowded =
        *std::ranges::max_element(flow.path, {}, [&](PortId port) { return before[port]; });
    const bool moves = is_moved(i);
    const bool is_relieved = moves ? may_move(view_, telemetry, flow, after.path(i))
                                   : vacated[crowded] && before[crowded] > 1 &&
                                         after.loads()[crowded] < before[crowded] - 0.01;
    if (is_relieved) relieved_until_[flow.id] = until;
    if (!moves) continue;
    const auto failed =
        std::ranges::find_if(flow.path, [&](PortId port) { return !links_.routing().is_up(port); });
    std::string reason = "move: to make room for another flow";
    if (failed != flow.path.end()) {
      reason = fmt::format("move: {} is down", topology.port_name(*failed));
    } else if (before[crowded] > 1) {
      reason = fmt::format("move: long flows want {:.0f}% of {}", 100 * before[crowded],
                           topology.port_name(crowded));
    }
    changes[flow.id] = {.seen = flow, .path = after.path(i), .limit = flow.limit, .reason = reason};
  }
}

void PathPlacement::resume_relieved(std::map<QpId, FlowChange>& changes) {
  std::vector<Claim> claims;
  for (const FlowSample* flow : long_flows_.flows()) {
    const auto change = changes.find(flow->id);
    claims.push_back({change == changes.end() ? flow->path : change->second.path});
  }
  weights_.apply(long_flows_.flows(), claims);
  const std::vector<double> shares = fair_shares(claims, long_flows_.capacities());
  for (size_t i = 0; i < shares.size(); ++i) {
    const FlowSample& flow = *long_flows_.flows()[i];
    const bool can_resume = view_.policy().classes[flow.traffic_class].cc == RateControl::dcqcn;
    // A flow that is still being cut may be well below its share by the time this takes effect.
    const bool is_slow = bps(flow.rate) < kBelowItsShare * shares[i] || changes.contains(flow.id);
    if (!flow.knows(needs::kChangeOfLimit) || !long_flows_.knows_load_on(claims[i].links)) continue;
    if (!can_resume || flow.limit != Rate() || !is_slow || !relieved_until_.contains(flow.id))
      continue;
    FlowChange& change =
        changes
            .try_emplace(flow.id,
                         FlowChange{.seen = flow, .reason = "resume: a move has freed its path"})
            .first->second;
    change.resume = to_rate(shares[i]);
  }
}

}  // namespace weir::sdn
