#include "weir/lab/clock/slowdown.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "weir/core/topology/routing.h"
#include "weir/core/wire/roce_frame.h"

namespace weir::lab {
namespace {

// In real time: a pause of the process that must not spoil a run, and the least between two rounds
// of the controller.
constexpr Time kStallToSurvive = 100_ms;
constexpr Time kRoundSpacing = 10_ms;

// In switches.
int longest_path(const Topology& topology) {
  Routing routing(topology);
  int longest = 1;
  for (NodeId to = 0; to < topology.host_count(); ++to) {
    for (NodeId from = 0; from < to; ++from) {
      int length = 0;
      for (PortId port = topology.node(from).ports[0];
           port != kNoPort && !topology.is_nic(far_port(port)); ++length) {
        port = routing.next_hop(topology.neighbour(port), topology.node(to).ports[0], 0);
      }
      longest = std::max(longest, length);
    }
  }
  return longest;
}

double round_up_to_1_2_5(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  for (const double step : {1, 2, 5}) {
    if (value <= step * decade) return step * decade;
  }
  return 10 * decade;
}

}  // namespace

Time lateness_tolerance(const Topology& topology) {
  Rate fastest;
  for (PortId port = 0; port < topology.port_count(); ++port) {
    if (topology.is_nic(port)) fastest = std::max(fastest, topology.port(port).link.rate);
  }
  return time_to_send(1_MB, fastest);
}

Time measure_hop(Testbed& testbed) {
  constexpr int kRounds = 41;
  FrameContext& context = testbed.context();
  const FrameBytes payload(static_cast<size_t>(context.scenario.transport.mtu.count()));
  std::array<FrameHandle, FrameSocket::kBatch> probes{};
  for (FrameHandle& probe : probes) {
    // It is for no host, so it comes back by the drop port.
    encode_roce({.opcode = kWriteMiddle, .payload = payload},
                context.frames[probe = context.frames.acquire()].bytes);
  }
  const PortId ingress = context.scenario.topology.switch_ports().front();
  std::array<Time, kRounds> times;
  for (Time& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (const FrameHandle probe : probes) testbed.trunk().submit(probe, ingress);
    for (const FrameHandle probe : probes) {
      testbed.trunk().await(probe);
      testbed.trunk().disregard_one();
    }
    time = 1_ns * std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() /
           std::ssize(probes);
  }
  for (const FrameHandle probe : probes) context.frames.release(probe);
  std::ranges::sort(times);
  return times[kRounds / 2];
}

double pick_slowdown(const Scenario& scenario, Time hop) {
  constexpr double kFramesWithAcks = 1.5;
  constexpr int kHostCrossings = 2;  // each about as costly as a hop
  constexpr double kLoad = 0.5;
  const Topology& topology = scenario.topology;
  double full_speed = 0;  // seconds of work in a virtual second
  for (PortId port = 0; port < topology.port_count(); ++port) {
    if (topology.is_nic(port))
      full_speed +=
          hop.over(time_to_send(scenario.transport.largest_frame(), topology.port(port).link.rate));
  }
  full_speed *= kFramesWithAcks * (longest_path(topology) + kHostCrossings);
  return round_up_to_1_2_5(
      std::max({1.0, full_speed / kLoad, kStallToSurvive.over(lateness_tolerance(topology)),
                kRoundSpacing.over(scenario.policy.controller.interval)}));
}

}  // namespace weir::lab
