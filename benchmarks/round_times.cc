#include "weir/benchmarks/round_times.h"

#include "weir/benchmarks/stopwatch.h"
#include "weir/sdn-controller/planner.h"
#include "weir/sdn-controller/protocol/messages.h"

namespace weir::bench {
namespace {

class BusyFabric {
 public:
  BusyFabric(const FabricView& view, uint32_t flows_per_host) : view_(view) {
    const Topology& topology = view.topology();
    for (const PortId port : topology.switch_ports()) {
      telemetry_.queues.push_back({.port = port,
                                   .span = view.settings().interval,
                                   .thresholds = view.initial_thresholds(port, 0)});
    }
    Routing routing(topology);
    for (QpId id = 0; id < topology.host_count() * flows_per_host; ++id) {
      const NodeId from = id % topology.host_count();
      const auto to = static_cast<NodeId>((from + 1 + draws_.below(topology.host_count() - 1)) %
                                          topology.host_count());
      const PortId destination = topology.node(to).ports[0];
      telemetry_.flows.push_back(
          {.id = id,
           .destination = destination,
           .path = routing.path(topology.node(from).ports[0], destination, id),
           .backlogged = true});
    }
  }

  const Telemetry& sample() {
    const Time interval = view_.settings().interval;
    telemetry_.at += interval;
    for (QueueSample& queue : telemetry_.queues) {
      const Bytes bound =
          bytes_sent_in(view_.class_of(queue).bounds().queue_delay_p99, view_.rate(queue.port));
      queue.at = telemetry_.at;
      queue.watermark = queue.thresholds.kmax + bound.scaled(draws_.uniform() * draws_.uniform());
      queue.depth = queue.watermark / 2;
      queue.sent = bytes_sent_in(interval, view_.rate(queue.port));
      queue.packets = static_cast<uint64_t>(queue.sent.over(view_.largest_frame()));
      queue.marks = 1 + draws_.below(queue.packets / 4);
      for (size_t i = 0; i < kWaitEdges.size(); ++i) {
        queue.waited_over[i] = static_cast<uint64_t>(
            static_cast<double>(queue.packets) *
            std::max(0.0, 1 - kWaitEdges[i] / queue.watermark.over(bound)) / 2);
      }
    }
    for (FlowSample& flow : telemetry_.flows) {
      flow.rate = view_.rate(flow.source()).scaled(0.2 + 0.8 * draws_.uniform());
      flow.sent = bytes_sent_in(interval, flow.rate);
    }
    return telemetry_;
  }

  void follow(const Plan& plan) {
    for (const ThresholdChange& change : plan.thresholds) {
      if (change.outcome == Outcome::applied)
        std::ranges::find(telemetry_.queues, change.seen.port, &QueueSample::port)->thresholds =
            change.after;
    }
    for (const FlowChange& change : plan.flows) {
      if (change.moves() && change.outcome == Outcome::applied)
        telemetry_.flows[change.seen.id].path = change.path;
    }
  }

 private:
  const FabricView& view_;
  RandomStream draws_{1, Draw::telemetry, 0};
  Telemetry telemetry_;
};

}  // namespace

RoundTimes time_rounds(const Scenario& fabric, int rounds, uint32_t flows_per_host) {
  sdn::Planner planner(fabric);
  const FabricView& view = planner.view();
  BusyFabric busy(view, flows_per_host);
  std::vector<double> planning;
  std::vector<double> json;
  size_t changes = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string text = dump(sdn::encode_telemetry(view, busy.sample()));
    Telemetry telemetry;
    Plan plan;
    json.push_back(
        milliseconds_of([&] { telemetry = sdn::decode_telemetry(view, parse_message(text)); }));
    planning.push_back(milliseconds_of([&] { plan = planner.decide(telemetry); }));
    json.back() += milliseconds_of([&] { dump(sdn::encode_plan(view, plan)); });
    changes += plan.thresholds.size() + plan.flows.size();
    busy.follow(plan);
  }
  const double typical = median(planning);
  return {typical, planning.back(), median(json), static_cast<double>(changes) / rounds};
}

}  // namespace weir::bench
