// ns-3's own packets on a fabric.
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-address-helper.h>
#include <ns3/ipv4-header.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/names.h>
#include <ns3/net-device-queue-interface.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/string.h>
#include <ns3/v4ping-helper.h>

#include <set>

#include "sim/ns3_program.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

constexpr uint64_t kDatagram = Ns3Program::kDatagram;
constexpr const char* kTwoLeaves =
    "topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 2}";

TEST(Ns3Traffic, APingTakesTheRoundTripOfFourLinks) {
  Ns3Program program(kIdleStar);
  program.fabric.install_internet_stack();
  ns3::V4PingHelper(program.fabric.address_of("h2")).Install("h0");
  std::vector<Time> round_trips;
  program.trace<ns3::Time>(
      "/Names/h0/ApplicationList/0/$ns3::V4Ping/Rtt",
      [&](const ns3::Time& took) { round_trips.push_back(sim::from_ns3(took)); });
  const RunResult result = program.run_until(100_us);

  const LinkSpec link = program.scenario.topology.port(0).link;
  const Bytes on_the_wire = 56_B + 8_B + 20_B + 18_B + kPreambleAndGap;
  ASSERT_EQ(round_trips.size(), 1);
  EXPECT_NEAR(
      to_us(round_trips[0]),
      to_us((program.scenario.topology.round_trip(0) + time_to_send(on_the_wire, link.rate) * 2) *
            2),
      0.001);
  EXPECT_TRUE(result.valid());
  EXPECT_EQ(result.duration, 100_us);
}

TEST(Ns3Traffic, ADeviceSendsAnyFrameToAnotherNicsAddress) {
  Ns3Program program(kIdleStar);
  const ns3::NetDeviceContainer nics = program.fabric.nics();
  std::vector<std::string> heard;
  for (const bool promiscuous : {false, true}) {
    const std::function handler =
        [&, promiscuous](ns3::Ptr<ns3::NetDevice> /*device*/, ns3::Ptr<const ns3::Packet> packet,
                         uint16_t /*protocol*/, const ns3::Address& from,
                         const ns3::Address& /*to*/, ns3::NetDevice::PacketType /*type*/) {
          EXPECT_EQ(from, nics.Get(0)->GetAddress());
          EXPECT_EQ(ns3::Simulator::GetContext(), nics.Get(2)->GetNode()->GetId());
          std::string text(packet->GetSize(), ' ');
          packet->CopyData(reinterpret_cast<uint8_t*>(text.data()), packet->GetSize());
          heard.push_back(text + (promiscuous ? " overheard" : ""));
        };
    nics.Get(2)->GetNode()->RegisterProtocolHandler(ns3::Node::ProtocolHandler(handler), 0x88b6,
                                                    nics.Get(2), promiscuous);
  }
  const auto send = [&](const ns3::Address& to, const std::string& text, uint16_t protocol) {
    return nics.Get(0)->Send(
        ns3::Create<ns3::Packet>(reinterpret_cast<const uint8_t*>(text.data()), text.size()), to,
        protocol);
  };
  const ns3::Address to = nics.Get(2)->GetAddress();
  EXPECT_TRUE(send(to, "hello", 0x88b6));
  EXPECT_FALSE(send(nics.Get(0)->GetBroadcast(), "to all", 0x88b6));
  EXPECT_FALSE(send(to, "no IP header", 0x0800));
  EXPECT_EQ(nics.Get(0)->GetMtu(), 4096 + 60);
  EXPECT_FALSE(nics.Get(0)->SetMtu(9000));
  EXPECT_TRUE(nics.Get(0)->SetMtu(100));
  EXPECT_FALSE(send(to, std::string(101, 'x'), 0x88b6));
  EXPECT_EQ(drops(program.run_until(50_us), DropReason::no_route), 1);
  EXPECT_THAT(heard, testing::UnorderedElementsAre("hello", "hello overheard"));
  EXPECT_EQ(program.fabric.packets_in_flight(), 0);
}

TEST(Ns3Traffic, AFullTransmitQueueStopsAndDropsUntilItHasRoom) {
  ns3::Config::SetDefault("weir::NicDevice::TxQueueBytes", ns3::UintegerValue(2000));
  Ns3Program program(kIdleStar);
  const auto nic = ns3::DynamicCast<sim::FabricDevice>(program.fabric.nics().Get(0));
  const auto queue = nic->GetObject<ns3::NetDeviceQueueInterface>()->GetTxQueue(0);
  std::vector<uint32_t> dropped;
  program.trace<const Packet&, DropReason>("/Names/h0/DeviceList/0/Drop",
                                           [&](const Packet& packet, DropReason /*reason*/) {
                                             dropped.push_back(nic->payload_of(packet)->GetSize());
                                           });
  for (const uint32_t size : {1000, 1001, 1002}) {
    EXPECT_EQ(queue->IsStopped(), size == 1002);
    nic->Send(ns3::Create<ns3::Packet>(size), program.fabric.nics().Get(1)->GetAddress(), 0x88b6);
  }
  EXPECT_EQ(drops(program.run_until(10_us), DropReason::queue_full), 1);
  EXPECT_THAT(dropped, testing::ElementsAre(1002));
  EXPECT_FALSE(queue->IsStopped());
}

TEST(Ns3Traffic, ALinkThatFailsTellsBothDevices) {
  Ns3Program program(kIdleStar,
                     {"faults=[{kind: link-down, link: [h1, sw0], at: 10us, duration: 20us},"
                      " {kind: loss, link: [h1, sw0], at: 5us, probability: 0.1}]"});
  const ns3::Ptr<ns3::Channel> link = program.fabric.nics().Get(1)->GetChannel();
  std::vector<std::pair<int64_t, bool>> changes;
  for (size_t end = 0; end < link->GetNDevices(); ++end) {
    link->GetDevice(end)->AddLinkChangeCallback(ns3::Callback<void>(std::function([&, end] {
      changes.emplace_back(ns3::Simulator::Now().GetMicroSeconds(),
                           link->GetDevice(end)->IsLinkUp());
    })));
  }
  program.run_until(50_us);
  EXPECT_EQ(changes, decltype(changes)({{10, false}, {10, false}, {30, true}, {30, true}}));
}

TEST(Ns3Traffic, IsClassifiedByTheRulesAndThenByItsDscp) {
  Ns3Program program(kIdleStar,
                     {"policy.classes=[{name: training}, {name: backup, priority: 1, dscp: 8, "
                      "match: {udp_port: 700-710, destination: 10.0.0.0/30}}]"});
  program.fabric.install_internet_stack();
  ns3::InetSocketAddress marked(program.fabric.address_of("h0"), 900);
  marked.SetTos(26 << 2);
  program.send_udp("h1", "h0", 705, 1, 1_us);
  program.send_udp("h1", "h0", 800, 1, 1_us, 10_us);
  program.send_udp("h1", "h0", marked, 1, 1_us, 20_us);
  std::vector<int> priorities;
  std::vector<int> dscps;
  program.trace<const Packet&>("/Names/h0/DeviceList/0/Rx", [&](const Packet& packet) {
    priorities.push_back(packet.priority);
  });
  program.trace<const ns3::Ipv4Header&, ns3::Ptr<const ns3::Packet>, uint32_t>(
      "/Names/h0/$ns3::Ipv4L3Protocol/LocalDeliver",
      [&](const ns3::Ipv4Header& ip, auto&&...) { dscps.push_back(ip.GetDscp()); });
  program.run_until(50_us);
  EXPECT_THAT(priorities, testing::ElementsAre(1, 0, 3));
  EXPECT_THAT(dscps, testing::ElementsAre(8, 0, 26));
}

TEST(Ns3Traffic, EachFlowKeepsOneOfTheEqualPaths) {
  Ns3Program program(kTwoLeaves);
  program.fabric.install_internet_stack();
  for (uint16_t port = 1000; port < 1032; ++port) program.send_udp("h0", "h2", port, 5, 1_us);
  std::set<std::pair<uint32_t, int>> flows_and_spines;
  std::set<int> spines;
  for (int spine = 0; spine < 4; ++spine) {
    program.trace<const Packet&>("/Names/spine" + std::to_string(spine) + "/DeviceList/*/Rx",
                                 [&, spine](const Packet& packet) {
                                   flows_and_spines.emplace(packet.path_hash, spine);
                                   spines.insert(spine);
                                 });
  }
  program.run_until(100_us);
  EXPECT_EQ(flows_and_spines.size(), 32);
  EXPECT_EQ(spines.size(), 4);
}

TEST(Ns3Traffic, SharesALosslessClassWithRoceAndIsPausedAndMarkedWithIt) {
  const Overrides setup{"topology.hosts=4",
                        "policy.classes=[{name: all, match: [{udp_port: 4791}, {tcp_port: 5001}],"
                        " pfc: {threshold: 30KB},"
                        " ecn: {kmin: 60KB, kmax: 400KB}}]"};
  const double alone = completion_us(simulated(kSmallIncast, setup));
  Ns3Program program(kSmallIncast, setup);
  ns3::Config::SetDefault("ns3::TcpL4Protocol::SocketType", ns3::StringValue("ns3::TcpDctcp"));
  program.fabric.install_internet_stack();
  const auto sink = program.send_tcp("h3", "h0", 5001, 2'000'000);
  int marks = 0;
  int pauses = 0;
  program.trace<const ns3::Ipv4Header&, ns3::Ptr<const ns3::Packet>, uint32_t>(
      "/Names/h0/$ns3::Ipv4L3Protocol/LocalDeliver", [&](const ns3::Ipv4Header& ip, auto&&...) {
        marks += ip.GetEcn() == ns3::Ipv4Header::ECN_CE ? 1 : 0;
      });
  program.trace<Priority, ns3::Time>("/Names/h3/DeviceList/0/Pause",
                                     [&](Priority priority, const ns3::Time& duration) {
                                       pauses += priority == 3 && !duration.IsZero() ? 1 : 0;
                                     });
  const RunResult result = program.run_until(3_ms);
  EXPECT_EQ(sink->GetTotalRx(), 2'000'000);
  EXPECT_GT(marks, 0);
  EXPECT_GT(pauses, 0);
  EXPECT_EQ(result.fabric.drops, 0);
  EXPECT_GT(completion_us(result), 1.1 * alone);
}

TEST(Ns3Traffic, APausedPriorityBacksUpInItsQueueDiscAndStopsNoOther) {
  Ns3Program program(kIdleStar, {"policy.classes=[{name: a, match: {udp_port: 700}, lossless: true,"
                                 " pfc: {threshold: 30KB}}]",
                                 "faults=[{kind: pause-storm, host: h0, duration: 300us}]"});
  program.fabric.install_internet_stack();
  const auto held = program.send_udp("h1", "h0", 700, 500, 200_ns, 10_us);
  const auto other = program.send_udp("h1", "h2", 800, 100, 1_us, 150_us);
  ns3::Simulator::Schedule(ns3::MicroSeconds(290), [&] {
    EXPECT_EQ(held->GetTotalRx(), 0);
    EXPECT_LT(program.fabric.packets_in_flight(), 120);  // a transmit queue, and the switch's part
    EXPECT_EQ(other->GetTotalRx(), 100 * kDatagram);
  });
  EXPECT_EQ(program.run_until(1_ms).fabric.drops, 0);
  EXPECT_EQ(held->GetTotalRx(), 500 * kDatagram);
}

TEST(Ns3Traffic, EveryPacketArrivesOrIsDroppedAndNoneIsKept) {
  for (const Overrides& setup : std::vector<Overrides>{
           {"faults=[{kind: loss, link: [h0, leaf0], probability: 0.2}]"},
           {"faults=[{kind: link-down, link: [h2, leaf1], at: 20us}]"},
           {"faults=[{kind: slow-receiver, host: h2, drain: 10%}]"},
           {"policy.classes=[{name: a, cc: hpcc, match: [{udp_port: 4791}, any]}]",
            "workloads=[{kind: incast, receiver: h2, size: 200KB}]",
            "faults=[{kind: loss, link: [h0, leaf0], probability: 0.05}]"},
           {"transport.kind=uec", "topology.buffer=1MB"},
           {"switching=scheduled",
            "faults=[{kind: loss, link: [leaf0, spine0], probability: 0.05}]"}}) {
    SCOPED_TRACE(setup.back());
    Ns3Program program(kTwoLeaves, setup);
    program.fabric.install_internet_stack();
    const auto first = program.send_udp("h0", "h2", 700, 400, 120_ns);
    const auto second = program.send_udp("h1", "h2", 701, 400, 120_ns);
    const RunResult result = program.run_until(1_ms);
    const uint64_t arrived = (first->GetTotalRx() + second->GetTotalRx()) / kDatagram;
    EXPECT_GT(arrived, 0);
    EXPECT_LT(arrived, 800);
    EXPECT_GE(arrived + result.fabric.drops, 800);
    EXPECT_EQ(program.fabric.packets_in_flight(), 0);
  }
}

TEST(Ns3Traffic, TakesTheRailOfItsDestinationsAddress) {
  Ns3Program program("topology: {kind: rail-optimised, hosts: 2, rails: 2}");
  program.fabric.install_internet_stack();
  const auto sink =
      program.send_udp("h0", "h1", {program.fabric.address_of("h1", 1), 700}, 9, 1_us);
  int on_second_nic = 0;
  program.trace<const Packet&>("/Names/h0/DeviceList/1/Tx",
                               [&](const Packet& /*packet*/) { ++on_second_nic; });
  program.run_until(50_us);
  EXPECT_EQ(on_second_nic, 9);
  EXPECT_EQ(sink->GetTotalRx(), 9 * kDatagram);
}

TEST(Ns3Traffic, CrossesAProgramsOwnStacksAddressesAndGateways) {
  Ns3Program program(kIdleStar);
  const auto outside = ns3::CreateObject<ns3::Node>();
  ns3::Names::Add("outside", outside);
  const ns3::NodeContainer hosts = program.fabric.hosts();
  ns3::InternetStackHelper().Install(ns3::NodeContainer(hosts, ns3::NodeContainer(outside)));
  const auto inner = ns3::Ipv4AddressHelper("192.168.7.0", "/24").Assign(program.fabric.nics());
  ns3::PointToPointHelper link;
  link.SetDeviceAttribute("DataRate", ns3::StringValue("10Gbps"));
  const auto outer =
      ns3::Ipv4AddressHelper("172.16.0.0", "/30").Assign(link.Install(hosts.Get(2), outside));
  ns3::Ipv4StaticRoutingHelper()
      .GetStaticRouting(inner.Get(0).first)
      ->SetDefaultRoute(inner.GetAddress(2), inner.Get(0).second);
  const auto near = program.send_udp("h0", "h1", {inner.GetAddress(1), 700}, 5, 2_us);
  const auto far = program.send_udp("h0", "outside", {outer.GetAddress(1), 700}, 5, 2_us);
  EXPECT_THAT(input_error_of([&] { program.fabric.install_internet_stack(); }),
              HasSubstr("h0 has an internet stack already"));
  program.run_until(100_us);
  EXPECT_EQ(near->GetTotalRx(), 5 * kDatagram);
  EXPECT_EQ(far->GetTotalRx(), 5 * kDatagram);
}

TEST(Ns3Traffic, TheRunEndsWithItsWorkloadsUnlessItIsKeptOpen) {
  for (const bool is_open : {false, true}) {
    Ns3Program program(kOneFlow);
    program.fabric.install_internet_stack();
    const auto sink = program.send_udp("h0", "h1", 700, 50, 10_us);
    const RunResult result = is_open ? program.run_until(1_ms) : program.run();
    EXPECT_EQ(result.failure, "");
    EXPECT_FALSE(result.was_stopped);
    EXPECT_EQ(sink->GetTotalRx() == 50 * kDatagram, is_open);
    EXPECT_EQ(result.duration == 1_ms, is_open);
  }
}

TEST(Ns3Traffic, TheControllerSeesItWhileTheWorkloadsSleep) {
  Ns3Program program(kSmallIncast, {"workloads.incast.start=3ms", "workloads.incast.size=10KB",
                                    "policy.controller={kind: adaptive, interval: 100us}",
                                    "policy.classes=[{name: a, match: [{udp_port: 4791}, any], "
                                    "objective: {queue_delay_p99: 10us}}]"});
  program.fabric.install_internet_stack();
  program.send_udp("h1", "h0", 700, 3000, 120_ns, 1_ms);
  program.send_udp("h2", "h0", 701, 3000, 120_ns, 1_ms);
  EXPECT_THAT(program.run().control.thresholds, testing::Not(testing::IsEmpty()));
}

TEST(Ns3Traffic, IsRefusedWhereItCannotBeCarried) {
  const Ns3LosesAnEvent excused;
  const auto refusal = [](const Overrides& setup) {
    Ns3Program program(kIdleStar, setup);
    return input_error_of([&] {
      program.fabric.install_internet_stack();
      program.send_udp("h1", "h0", 700, 1, 1_us);
      program.run_until(10_us);
    });
  };
  EXPECT_THAT(refusal({"transport.kind=infiniband"}), HasSubstr("InfiniBand fabric cannot carry"));
  EXPECT_THAT(refusal({"policy.classes=[{name: a, match: any, max_flow_rate: 1Gbps}]"}),
              HasSubstr("class 'a' has a max_flow_rate"));

  Ns3Program program(kIdleStar);
  const auto send_from = [&](const char* node, uint16_t protocol) {
    const auto device = ns3::Names::Find<ns3::Node>(node)->GetDevice(0);
    return input_error_of(
        [&] { device->Send(ns3::Create<ns3::Packet>(60), device->GetBroadcast(), protocol); });
  };
  EXPECT_THAT(send_from("sw0", 0x0800), HasSubstr("a switch of the fabric cannot send"));
  EXPECT_THAT(send_from("h0", 0x86dd), HasSubstr("does not carry IPv6"));
  EXPECT_THAT(input_error_of([&] { program.fabric.address_of("sw0"); }),
              HasSubstr("no host 'sw0'"));
}

}  // namespace
}  // namespace weir::test
