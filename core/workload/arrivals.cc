#include "weir/core/workload/arrivals.h"

#include <cmath>
#include <map>

namespace weir {
namespace {

// Never none: a workload has to have something to run. That matters only if very few are expected.
std::vector<Time> poisson_times(double expected, Time duration, RandomStream& draws) {
  const auto gap = [&] { return -std::log1p(-draws.uniform()) / expected; };
  std::vector<Time> times;
  while (times.empty()) {
    double share = 0;
    while ((share += gap()) < 1) times.push_back(duration.scaled(share));
  }
  return times;
}

}  // namespace

double PoissonSettings::expected_flows() const {
  return bytes_sent_in(duration, offered).over(1_B) * static_cast<double>(ranks.size()) /
         sizes.mean_bytes();
}

std::vector<FlowSpec> poisson_flows(const PoissonSettings& settings, RandomStream draws) {
  const std::vector<RankId>& ranks = settings.ranks;
  std::vector<FlowSpec> flows;
  for (const Time start : poisson_times(settings.expected_flows(), settings.duration, draws)) {
    const uint64_t source = draws.below(ranks.size());
    const uint64_t destination = (source + 1 + draws.below(ranks.size() - 1)) % ranks.size();
    flows.push_back({ranks[source], ranks[destination], settings.sizes.draw(draws), start});
  }
  return flows;
}

Inference::Inference(const Settings& settings, RandomStream draws)
    : service_(settings.service), target_(settings.target), replies_apart_(settings.replies_apart) {
  const double expected = settings.requests_per_second * settings.duration.over(1_s);
  for (const Time start : poisson_times(expected, settings.duration, draws)) {
    requests_.push_back({{settings.clients[draws.below(settings.clients.size())],
                          settings.servers[draws.below(settings.servers.size())],
                          settings.request_sizes.draw(draws), start},
                         settings.reply_sizes.draw(draws)});
  }
}

WorkloadGraph Inference::build() const {
  WorkloadGraph graph;
  std::map<std::pair<RankId, RankId>, QpId> connections;
  const auto connection = [&](RankId from, RankId to) {
    const auto [entry, added] = connections.try_emplace({from, to});
    if (added) entry->second = graph.connect(from, to);
    return entry->second;
  };
  for (const auto& [request, reply] : requests_) {
    const QpId there = connection(request.source, request.destination);
    const QpId back =
        replies_apart_ ? connection(request.destination, request.source) : far_qp(there);
    const auto [start, end] = graph.add_request();
    graph.order(graph.add_delay(request.start), start);
    const StepId served = graph.add_delay(service_);
    graph.order(graph.send(there, request.size, start), served);
    graph.order(graph.send(back, reply, served), end);
  }
  graph.seal();
  return graph;
}

FlowList Inference::as_flows() const {
  std::vector<FlowSpec> flows;
  for (const auto& [request, reply] : requests_) {
    flows.push_back(request);
    flows.push_back({request.destination, request.source, reply, request.start});
  }
  return FlowList(std::move(flows));
}

PatternSize Inference::bounds() const {
  PatternSize size = as_flows().bounds();
  if (!replies_apart_) size.connections /= 2;
  return size;
}

PatternTraits Inference::traits() const {
  PatternTraits traits = as_flows().traits();
  traits.latency_target = target_;
  traits.has_requests = true;
  traits.waiting_seconds += service_.over(1_s);
  return traits;
}

}  // namespace weir
