#include "weir/sdn-controller/levers/long_flows.h"

namespace weir::sdn {
namespace {

// Of its NIC's rate. A flow that sends this much is taken for long at first sight.
constexpr double kPlainlyLong = 0.05;
// A flow that is under both of these carries only grants or the like.
constexpr double kNoticeable = 0.01;
constexpr double kUsesItsPace = 0.1;
constexpr double kLeastCapacity = 0.2;

}  // namespace

double LongFlows::throughput(const FlowSample& flow) const {
  const Rate line = view_.rate(flow.source());
  return bps(line) * flow.sent.over(bytes_sent_in(view_.settings().interval, line));
}

void LongFlows::update(const Telemetry& telemetry) {
  flows_.clear();
  short_load_.clear();
  std::unordered_set<QpId> sent_now;
  for (const FlowSample& flow : telemetry.flows) {
    const Rate line = view_.rate(flow.source());
    const bool is_bulk =
        flow.sent >= view_.largest_frame() &&
        throughput(flow) > std::min(kNoticeable * bps(line), kUsesItsPace * bps(flow.rate));
    const bool is_large = flow.backlogged && throughput(flow) > kPlainlyLong * bps(line);
    if (is_bulk) sent_now.insert(flow.id);
    if (is_bulk && view_.faces_host(flow.path.back()) &&
        (is_large || sent_before_.contains(flow.id))) {
      flows_.push_back(&flow);
    } else {
      for (const PortId port : flow.path) short_load_[port] += throughput(flow);
    }
  }
  sent_before_ = std::move(sent_now);
}

double LongFlows::capacity(PortId port) const {
  const double rate = bps(view_.rate(port));
  const auto load = short_load_.find(port);
  return load == short_load_.end() ? rate : std::max(rate - load->second, kLeastCapacity * rate);
}

std::vector<double> LongFlows::demands() const {
  std::vector<Claim> claims;
  claims.reserve(flows_.size());
  for (const FlowSample* flow : flows_)
    claims.push_back({{flow->source(), far_port(flow->destination)}});
  return fair_shares(claims, [&](PortId port) { return bps(view_.rate(port)); });
}

}  // namespace weir::sdn
