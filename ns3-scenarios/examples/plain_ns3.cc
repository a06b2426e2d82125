// An ordinary ns-3 program with a Weir fabric in it. It watches an incast through a trace source,
// and tightens the switch's ECN thresholds part of the way through by ns-3's attribute system.
// Not core-module.h: in ns-3.37 it includes a header that is not valid C++20.
#include <ns3/config.h>
#include <ns3/simulator.h>
#include <ns3/uinteger.h>

#include <iostream>

#include "weir/formats/scenario_file.h"
#include "weir/ns3-scenarios/helper/fabric_helper.h"

namespace {

constexpr const char* kScenario = R"(
topology: {kind: star, hosts: 5, rate: 100Gbps}
workloads:
  - {kind: incast, receiver: h0, size: 4MB}
)";

uint64_t marked_packets = 0;

void count_marks(const weir::Packet& packet) {
  if (packet.ecn == weir::Ecn::congested && marked_packets++ == 0) {
    std::cout << "The first mark arrived at " << ns3::Simulator::Now().As(ns3::Time::US) << '\n';
  }
}

void tighten_thresholds() {
  const std::string queues = "/NodeList/*/DeviceList/*/$weir::FabricDevice/Queues/3/";
  ns3::Config::Set(queues + "Kmin", ns3::UintegerValue(100'000));
  ns3::Config::Set(queues + "Kmax", ns3::UintegerValue(400'000));
}

void run() {
  const weir::Scenario scenario = weir::formats::parse_scenario(kScenario, "the example").scenario;
  weir::sim::FabricHelper fabric(scenario);  // this sets ns-3's resolution, so it comes first
  fabric.nodes().Get(0)->GetDevice(0)->TraceConnectWithoutContext("Rx",
                                                                  ns3::MakeCallback(count_marks));
  ns3::Simulator::Schedule(ns3::MicroSeconds(500), tighten_thresholds);
  ns3::Simulator::Run();

  std::cout << marked_packets << " marked packets reached h0, and the incast took "
            << weir::approximately(fabric.result().duration) << '\n';
  ns3::Simulator::Destroy();
}

}  // namespace

int main() try { run(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
