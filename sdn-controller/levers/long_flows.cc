#include "weir/sdn-controller/levers/long_flows.h"

#include <utility>

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

// Of its NIC's rate. A flow that sends this much is taken for long at first sight.
constexpr double kPlainlyLong = 0.05;
// A flow that is under both of these carries only grants or the like.
constexpr double kNoticeable = 0.01;
constexpr double kUsesItsPace = 0.1;
constexpr double kLeastCapacity = 0.2;

std::vector<double> link_rates(const FabricView& view) {
  std::vector<double> rates(view.topology().port_count());
  for (PortId port = 0; port < rates.size(); ++port) rates[port] = bps(view.rate(port));
  return rates;
}

}  // namespace

LongFlows::LongFlows(const FabricView& view)
    : view_(view),
      bps_per_byte_(8 / view.settings().interval.over(1_s)),
      rates_(link_rates(view)),
      bulk_flows_(view.settings().interval) {}

void LongFlows::update(const Telemetry& telemetry) {
  flows_.clear();
  undecided_.clear();
  unmeasured_.clear();
  capacities_ = rates_;
  for (const FlowSample& flow : telemetry.flows) {
    if (!flow.knows(needs::kLoad)) {
      undecided_.push_back(&flow);
      unmeasured_.insert(flow.path.begin(), flow.path.end());
      // This round breaks no run of busy ones.
      if (Time& last_seen = bulk_flows_[flow.id].last_seen; last_seen == last_round_)
        last_seen = telemetry.at;
      continue;
    }
    const double line = rates_[flow.source()];
    const double sent = throughput(flow);
    const bool is_bulk = flow.sent >= view_.largest_frame();
    const bool uses_its_pace = flow.knows(needs::kPace) && sent > kUsesItsPace * bps(flow.rate);
    bool is_long = false;
    bool is_decided = !is_bulk || flow.knows(needs::kPace);
    if (is_bulk && (sent > kNoticeable * line || uses_its_pace)) {
      const bool sent_before =
          std::exchange(bulk_flows_[flow.id].last_seen, telemetry.at) == last_round_;
      is_long = view_.faces_host(flow.path.back()) &&
                (sent_before || (flow.backlogged && sent > kPlainlyLong * line));
      is_decided = sent_before || flow.knows(needs::kLongAtFirstSight);
    }
    if (!is_decided) undecided_.push_back(&flow);
    if (is_long) {
      flows_.push_back(&flow);
      continue;
    }
    for (const PortId port : flow.path)
      capacities_[port] = std::max(capacities_[port] - sent, kLeastCapacity * rates_[port]);
  }
  last_round_ = telemetry.at;
  bulk_flows_.forget_old(telemetry.at);
}

std::vector<double> demands_of(const FabricView& view, std::span<const FlowSample* const> flows) {
  std::vector<std::array<PortId, 2>> ends;
  ends.reserve(flows.size());
  std::vector<Claim> claims;
  claims.reserve(flows.size());
  for (const FlowSample* flow : flows)
    claims.push_back({ends.emplace_back(std::array{flow->source(), far_port(flow->destination)})});
  return fair_shares(claims, link_rates(view));
}

}  // namespace weir::sdn
