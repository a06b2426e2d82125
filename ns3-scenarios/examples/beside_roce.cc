// ns-3's own TCP shares a lossless class with a RoCE all-reduce, under a marking scheme of this
// program's. FlowMonitor watches the TCP flow, and the links at its two ends are captured.
#include <ns3/bulk-send-helper.h>
#include <ns3/config.h>
#include <ns3/flow-monitor-helper.h>
#include <ns3/inet-socket-address.h>
#include <ns3/packet-sink-helper.h>
#include <ns3/simulator.h>
#include <ns3/string.h>
#include <ns3/uinteger.h>

#include <iostream>

#include "weir/formats/scenario_file.h"
#include "weir/ns3-scenarios/helper/fabric_helper.h"

constexpr const char* kScenario = R"(
topology: {kind: star, hosts: 5, rate: 25Gbps}
policy:
  classes:
    - {name: training, match: [{udp_port: 4791}, {tcp_port: 5001}], pfc: {threshold: 40KB}}
workloads:
  - {kind: all-reduce, hosts: [h0, h1, h2, h3], size: 2MB}
)";

// Marks a packet that has waited too long, however deep its queue is.
class SojournMarking : public weir::sim::MarkingScheme {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id =
        ns3::TypeId("SojournMarking")
            .SetParent<MarkingScheme>()
            .AddConstructor<SojournMarking>()
            .AddAttribute("Target", "The longest wait that is not marked.",
                          ns3::StringValue("15us"), ns3::MakeTimeAccessor(&SojournMarking::target_),
                          ns3::MakeTimeChecker());
    return id;
  }

  bool should_mark(weir::Time /*now*/, const weir::Packet& /*packet*/,
                   const weir::QueueState& queue, weir::RandomStream& /*draws*/) override {
    return weir::sim::to_ns3(queue.waited) > target_;
  }

 private:
  ns3::Time target_;
};
NS_OBJECT_ENSURE_REGISTERED(SojournMarking);

int main() try {
  const weir::Scenario scenario = weir::formats::parse_scenario(kScenario, "the example").scenario;
  weir::sim::FabricHelper fabric(scenario);  // this sets ns-3's resolution, so it comes first
  ns3::Config::SetDefault("ns3::TcpL4Protocol::SocketType", ns3::StringValue("ns3::TcpDctcp"));
  ns3::Config::SetDefault("ns3::TcpSocket::SegmentSize", ns3::UintegerValue(4096));
  fabric.install_internet_stack();
  fabric.set_marking(ns3::ObjectFactory("SojournMarking", "Target", ns3::StringValue("20us")));
  for (const char* host : {"h0", "h4"}) fabric.EnablePcap("beside-roce", ns3::NodeContainer(host));

  const ns3::InetSocketAddress sink(fabric.address_of("h0"), 5001);
  ns3::PacketSinkHelper("ns3::TcpSocketFactory", sink).Install("h0");
  ns3::BulkSendHelper sender("ns3::TcpSocketFactory", sink);
  sender.SetAttribute("SendSize", ns3::UintegerValue(4096));
  sender.Install("h4");
  ns3::FlowMonitorHelper monitors;
  const ns3::Ptr<ns3::FlowMonitor> monitor = monitors.Install(fabric.hosts());

  ns3::Simulator::Run();  // until the all-reduce is done

  const weir::RunResult result = fabric.result();
  const ns3::FlowMonitor::FlowStats& tcp = monitor->GetFlowStats().at(1);
  std::cout << "The all-reduce took " << weir::approximately(result.duration) << ", with "
            << result.fabric.ecn_marks << " marks and " << result.fabric.drops << " drops\n"
            << "TCP delivered " << tcp.rxPackets << " packets, with a mean delay of "
            << (tcp.delaySum / tcp.rxPackets).GetMicroSeconds() << " us\n";
  ns3::Simulator::Destroy();
  return result.valid() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
