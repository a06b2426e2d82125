#include "weir/core/telemetry/link_loads.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weir {
namespace {

constexpr double kNearlyAll = 0.9;
constexpr int kLongestWay = 8;

}  // namespace

LinkLoads::LinkLoads(const FabricView& view)
    : view_(view), tiers_(view.topology().node_count(), UINT32_MAX) {
  const Topology& topology = view.topology();
  std::vector<NodeId> frontier(topology.host_count());
  std::iota(frontier.begin(), frontier.end(), 0);
  std::fill_n(tiers_.begin(), topology.host_count(), 0);
  for (size_t next = 0; next < frontier.size(); ++next) {
    for (const PortId port : topology.node(frontier[next]).ports) {
      const NodeId neighbour = topology.neighbour(port);
      if (tiers_[neighbour] != UINT32_MAX) continue;
      tiers_[neighbour] = tiers_[frontier[next]] + 1;
      frontier.push_back(neighbour);
    }
  }
}

void LinkLoads::update(const Telemetry& telemetry) {
  sent_.assign(view_.topology().port_count(), 0);
  for (const QueueSample& queue : telemetry.queues) {
    sent_[queue.port] +=
        queue.knows({Figure::sent}) ? queue.sent.over(1_B) / queue.span.over(1_s) : NAN;
  }
  for (const NodeId node : telemetry.silent) {
    for (const PortId port : view_.topology().node(node).ports) sent_[port] = NAN;
  }
  for (const PortId port : telemetry.down) sent_[port] = NAN;
}

bool LinkLoads::drains_to_one_host(PortId port) const {
  PortId link = port;
  for (int hop = 0; hop < kLongestWay; ++hop) {
    const std::vector<PortId>& onward =
        view_.topology().node(view_.topology().neighbour(link)).ports;
    double all = 0;
    PortId busiest = far_port(link);
    for (const PortId next : onward) {
      if (next == far_port(link)) continue;
      all += sent_[next];
      if (busiest == far_port(link) || sent_[next] > sent_[busiest]) busiest = next;
    }
    if (!(all > 0 && sent_[busiest] >= kNearlyAll * all)) return false;
    if (view_.faces_host(link = busiest)) return view_.rate(link) <= view_.rate(port);
  }
  return false;
}

// On the way up a switch has its other uplinks. On the way down, the switch below has its others.
bool LinkLoads::has_freer_twin(PortId port, double share) const {
  const bool leads_down = tier_of(far_port(port)) < tier_of(port);
  const PortId lower_end = leads_down ? far_port(port) : port;
  return std::ranges::any_of(view_.topology().node(view_.owner(lower_end)).ports, [&](PortId end) {
    return tier_of(far_port(end)) == tier_of(far_port(lower_end)) &&
           load_of(leads_down ? far_port(end) : end) < share * load_of(port);
  });
}

}  // namespace weir
