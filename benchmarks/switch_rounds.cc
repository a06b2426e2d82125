#include "weir/benchmarks/switch_rounds.h"

#include <fmt/format.h>

#include "weir/benchmarks/stopwatch.h"
#include "weir/core/telemetry/counter_differ.h"
#include "weir/core/topology/addresses.h"
#include "weir/formats/counters/messages.h"
#include "weir/json/json.h"
#include "weir/sdn-controller/planner.h"

namespace weir::bench {
namespace {

constexpr uint32_t kHalfRadix = 32;
// Leaves, spines, and half as many of the core.
constexpr uint32_t kSwitchesInPod = 5 * kHalfRadix / 2;

FabricConfig fabric_of_pods(uint32_t pods) {
  const LinkSpec link{400_Gbps, 1_us};
  const uint32_t leaves = pods * kHalfRadix;
  FabricConfig fabric{Topology(leaves * kHalfRadix), {128_MB}, {}, {}, {}, {}, {}};
  Topology& topology = fabric.topology;
  const NodeId first_leaf = topology.host_count();
  for (uint32_t i = 0; i < pods * kSwitchesInPod; ++i) topology.add_switch(fmt::format("s{}", i));
  for (uint32_t leaf = 0; leaf < leaves; ++leaf) {
    const NodeId spine = first_leaf + leaves + leaf;
    for (uint32_t i = 0; i < kHalfRadix; ++i) {
      topology.connect(leaf * kHalfRadix + i, first_leaf + leaf, link);
      topology.connect(first_leaf + leaf, spine - leaf % kHalfRadix + i, link);
      topology.connect(
          spine, first_leaf + 2 * leaves + (leaf % kHalfRadix * kHalfRadix + i) % (leaves / 2),
          link);
    }
  }
  fabric.policy.controller = {.kind = ControllerKind::adaptive,
                              .telemetry = TelemetrySource::switches,
                              .interval = 100_ms,
                              .delay = 100_ms,
                              .placement = true,
                              .guards = {.stale_after = 300_ms, .storm_after = 500_ms}};
  return fabric;
}

class BusySwitches {
 public:
  explicit BusySwitches(const FabricConfig& fabric) : topology_(fabric.topology) {
    const TrafficClass& training = fabric.policy.classes.front();
    readings_.resize(topology_.switch_count(), {.watermark_interval = kQuickestWatermarkPoll});
    for (const PortId port : topology_.switch_ports()) {
      reading_of(port).queues.push_back({topology_.port(port).index,
                                         training.priority,
                                         {},
                                         initial_thresholds(training, 400_Gbps)});
    }
    Routing routing(topology_);
    for (NodeId host = 0; host < topology_.host_count(); ++host) {
      const PortId source = topology_.node(host).ports[0];
      const PortId destination =
          topology_.node((host + topology_.host_count() / 2) % topology_.host_count()).ports[0];
      const FlowKey key{ip_address(topology_, source), ip_address(topology_, destination), 49152};
      for (const PortId link : routing.path(source, destination, host)) {
        if (!topology_.is_nic(far_port(link)))
          reading_of(far_port(link))
              .flows.push_back({key, topology_.port(far_port(link)).index, training.dscp});
      }
    }
  }

  std::vector<std::string> answers(Time now) {
    const uint64_t bytes = 1'000'000'000'000'000 + 40 * to_ns(now);
    std::vector<std::string> texts;
    for (SwitchReading& reading : readings_) {
      reading.clock_ns = to_ns(now);
      for (QueueReading& queue : reading.queues) {
        // In the order of SwitchCounter.
        const std::array<uint64_t, kSwitchCounters> values{bytes,     bytes / 4096,
                                                           0,         bytes / 400'000,
                                                           1200,      1300,
                                                           45'000,    draws_.below(1'000'000),
                                                           2'000'000, 0};
        for (size_t i = 0; i < values.size(); ++i)
          queue.counters.set(static_cast<SwitchCounter>(i), values[i]);
      }
      for (FlowReading& flow : reading.flows) flow.bytes += draws_.below(4) * 4096 * 400'000;
      texts.push_back(dump(formats::counters::encode(reading)));
    }
    return texts;
  }

  void follow(const Plan& plan) {
    for (const ThresholdChange& change : plan.thresholds)
      reading_of(change.seen.port).queues[topology_.port(change.seen.port).index].thresholds =
          change.after;
  }

 private:
  SwitchReading& reading_of(PortId port) {
    return readings_[topology_.port(port).node - topology_.host_count()];
  }

  const Topology& topology_;
  RandomStream draws_{1, Draw::telemetry, 0};
  std::vector<SwitchReading> readings_;
};

}  // namespace

SwitchRoundTimes time_switch_rounds(int least_switches, int rounds) {
  const uint32_t pods =
      std::max(2U, (static_cast<uint32_t>(least_switches) + kSwitchesInPod - 1) / kSwitchesInPod);
  const FabricConfig fabric = fabric_of_pods(pods);
  sdn::Planner planner(fabric);
  CounterDiffer differ(planner.view());
  BusySwitches switches(fabric);
  SwitchRoundTimes times{fabric.topology.switch_count(), 0, 0, 0, 0};
  std::vector<double> decoding;
  std::vector<double> planning;
  for (int round = 0; round < rounds; ++round) {
    const Time now = 100_ms * round;
    const std::vector<std::string> answers = switches.answers(now);
    FabricReading reading{now};
    Plan plan;
    decoding.push_back(milliseconds_of([&] {
      for (const std::string& text : answers)
        reading.switches.emplace_back(formats::counters::decode_reading(parse_message(text), now));
    }));
    planning.push_back(milliseconds_of([&] { plan = planner.decide(differ.diff(reading)); }));
    times.slowest_round = std::max(times.slowest_round, decoding.back() + planning.back());
    times.most_changes = std::max(times.most_changes, plan.thresholds.size() + plan.flows.size());
    switches.follow(plan);
  }
  times.decoding = median(decoding);
  times.planning = median(planning);
  return times;
}

}  // namespace weir::bench
