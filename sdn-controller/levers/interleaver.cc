#include "weir/sdn-controller/levers/interleaver.h"

#include <boost/pending/disjoint_sets.hpp>

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

// A burst that runs this far past the last one's size is no longer taken for periodic.
constexpr double kOverrun = 1.25;
constexpr double kContended = 1.2;
constexpr double kLongestWait = 1000;  // in bursts; it keeps a time from overflowing

}  // namespace

void Interleaver::observe(const Telemetry& telemetry) {
  const Time interval = view_.settings().interval;
  for (const FlowSample& flow : telemetry.flows) {
    if (!flow.knows(needs::kLoad)) {
      // That is no silence, and the size of this burst is lost.
      bursts_[flow.id] = {.known = {.is_whole = false}, .last_seen = telemetry.at};
      continue;
    }
    if (flow.sent <= view_.largest_frame() && flow.limit <= Rate()) continue;
    auto& [bursts, last_seen] = bursts_[flow.id];
    if (const Time gap = telemetry.at - std::exchange(last_seen, telemetry.at);
        gap > interval * 2) {
      bursts.usual = std::exchange(bursts.is_whole, true) ? bursts.sent : 0_B;
      bursts.sent = 0_B;
      bursts.silence = gap;
    }
    bursts.sent += flow.sent;
  }
  bursts_.forget_old(telemetry.at);
}

std::vector<Interleaver::Job> Interleaver::periodic_jobs(const LongFlows& long_flows,
                                                         const std::vector<double>& demands) const {
  const std::vector<const FlowSample*>& flows = long_flows.flows();
  boost::disjoint_sets_with_storage<> together(flows.size());
  std::map<std::pair<NodeId, ClassId>, size_t> first_at_host;
  for (size_t i = 0; i < flows.size(); ++i) {
    for (const PortId nic : {flows[i]->source(), flows[i]->destination}) {
      together.union_set(
          i,
          first_at_host.try_emplace({view_.owner(nic), flows[i]->traffic_class}, i).first->second);
    }
  }
  std::map<size_t, Job> groups;
  for (size_t i = 0; i < flows.size(); ++i) groups[together.find_set(i)].flows.push_back(i);

  const Time reaction = view_.settings().interval + view_.settings().delay;
  std::vector<Job> jobs;
  for (auto& [first, job] : groups) {
    Bytes sent;
    Bytes usual;
    Time silence = kNever;
    double demand = 0;
    double pace = 1;
    for (const size_t i : job.flows) {
      const Bursts* known = bursts_.find(flows[i]->id);
      if (known == nullptr) continue;
      sent += known->sent;
      usual += known->usual;
      silence = std::min(silence, known->silence);
      demand += demands[i];
      pace += std::max(long_flows.throughput(*flows[i]), std::min(demands[i], bps(flows[i]->rate)));
    }
    if (usual == 0_B) continue;
    // Taking turns needs bursts that outlast the controller's reaction, and room between them.
    const Time burst = time_to_send(usual, to_rate(demand));
    job.progress = sent.over(usual);
    job.left = burst.scaled(std::min(kLongestWait, (1 - job.progress) * demand / pace));
    if (burst >= reaction * 2 && silence >= burst / 2 && job.progress < kOverrun)
      jobs.push_back(std::move(job));
  }
  return jobs;
}

Interleaver::Turns Interleaver::take_turns(const LongFlows& long_flows) const {
  const auto has_paused_before = [&](const FlowSample* flow) {
    const Bursts* known = bursts_.find(flow->id);
    return known != nullptr && known->usual > 0_B;
  };
  if (std::ranges::none_of(long_flows.flows(), has_paused_before)) return {};
  const std::vector<double> demands = demands_of(view_, long_flows.flows());
  std::vector<Job> jobs = periodic_jobs(long_flows, demands);
  std::ranges::stable_sort(jobs, std::greater<>(), &Job::progress);
  const Time takes_effect = view_.settings().delay + view_.settings().interval / 2;
  Turns turns;
  std::map<PortId, double> taken;
  for (const Job& job : jobs) {
    if (job.left < takes_effect) {
      for (const size_t i : job.flows) turns.ending.insert(long_flows.flows()[i]);
      continue;
    }
    std::map<PortId, double> wanted;
    for (const size_t i : job.flows) {
      for (const PortId port : long_flows.flows()[i]->path)
        wanted[port] += demands[i] / bps(view_.rate(port));
    }
    const auto contended = std::ranges::find_if(wanted, [&](const auto& link) {
      return taken.contains(link.first) && taken[link.first] + link.second > kContended;
    });
    if (contended == wanted.end()) {
      for (const auto& [port, share] : wanted) taken[port] += share;
    } else {
      for (const size_t i : job.flows) turns.waiting[long_flows.flows()[i]] = contended->first;
    }
  }
  return turns;
}

}  // namespace weir::sdn
