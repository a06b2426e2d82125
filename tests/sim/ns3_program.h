#pragma once

#include <ns3/bulk-send-helper.h>
#include <ns3/config.h>
#include <ns3/inet-socket-address.h>
#include <ns3/packet-sink-helper.h>
#include <ns3/packet-sink.h>
#include <ns3/simulator.h>
#include <ns3/udp-client-server-helper.h>
#include <ns3/uinteger.h>

#include <functional>

#include "sim/simulated.h"
#include "weir/core/error.h"
#include "weir/formats/scenario_file.h"
#include "weir/ns3-scenarios/helper/fabric_helper.h"

// Null without a sanitizer.
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();

namespace weir::test {

// For a test whose error leaves through ns3::Simulator::Run, which then never frees the event that
// it was running.
struct Ns3LosesAnEvent {
  Ns3LosesAnEvent() {
    if (__lsan_disable != nullptr) __lsan_disable();
  }
  ~Ns3LosesAnEvent() {
    if (__lsan_enable != nullptr) __lsan_enable();
  }
};

// A fabric in an ns-3 program. There can be only one at a time.
class Ns3Program {
 public:
  explicit Ns3Program(const std::string& yaml, const Overrides& overrides = {})
      : scenario(
            formats::parse_scenario(yaml, "s.yaml", overrides, formats::Workloads::may_be_left_out)
                .scenario),
        fabric(scenario) {
    ns3::Config::SetDefault("ns3::TcpSocket::SegmentSize", ns3::UintegerValue(4000));
  }
  ~Ns3Program() {
    ns3::Simulator::Destroy();
    ns3::Config::Reset();
  }

  RunResult run() {
    ns3::Simulator::Run();
    return fabric.result();
  }
  RunResult run_until(Time end) {
    fabric.keep_open();
    ns3::Simulator::Stop(sim::to_ns3(end));
    return run();
  }

  ns3::Ptr<ns3::PacketSink> send_tcp(const char* from, const char* to, uint16_t port,
                                     uint64_t bytes) const {
    ns3::BulkSendHelper sender(kTcp, ns3::InetSocketAddress(fabric.address_of(to), port));
    sender.SetAttribute("MaxBytes", ns3::UintegerValue(bytes));
    sender.SetAttribute("SendSize", ns3::UintegerValue(4000));
    sender.Install(from);
    return listen(kTcp, to, port);
  }
  // Datagrams of kDatagram bytes.
  ns3::Ptr<ns3::PacketSink> send_udp(const char* from, const char* to,
                                     const ns3::InetSocketAddress& address, uint32_t count,
                                     Time interval, Time start = Time()) const {
    ns3::UdpClientHelper sender{ns3::Address(address)};
    sender.SetAttribute("MaxPackets", ns3::UintegerValue(count));
    sender.SetAttribute("PacketSize", ns3::UintegerValue(kDatagram));
    sender.SetAttribute("Interval", ns3::TimeValue(sim::to_ns3(interval)));
    sender.Install(ns3::NodeContainer(from)).Start(sim::to_ns3(start));
    return listen("ns3::UdpSocketFactory", to, address.GetPort());
  }
  ns3::Ptr<ns3::PacketSink> send_udp(const char* from, const char* to, uint16_t port,
                                     uint32_t count, Time interval, Time start = Time()) const {
    return send_udp(from, to, {fabric.address_of(to), port}, count, interval, start);
  }

  // The template's arguments are those of the trace source.
  template <class... Arguments>
  static void trace(const std::string& path,
                    std::type_identity_t<std::function<void(Arguments...)>> listener) {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the trace source fixes their types
    ns3::Config::ConnectWithoutContext(path, ns3::Callback<void, Arguments...>(listener));
  }

  static constexpr uint64_t kDatagram = 1400;
  const Scenario scenario;
  sim::FabricHelper fabric;

 private:
  static constexpr const char* kTcp = "ns3::TcpSocketFactory";

  static ns3::Ptr<ns3::PacketSink> listen(const char* factory, const char* host, uint16_t port) {
    const ns3::PacketSinkHelper sink(factory,
                                     ns3::InetSocketAddress(ns3::Ipv4Address::GetAny(), port));
    return ns3::DynamicCast<ns3::PacketSink>(sink.Install(host).Get(0));
  }
};

inline std::string input_error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace weir::test
