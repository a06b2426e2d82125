#include "weir/ns3-scenarios/tcp/socket.h"

#include <ns3/boolean.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/node.h>
#include <ns3/rtt-estimator.h>
#include <ns3/tcp-cubic.h>
#include <ns3/tcp-dctcp.h>
#include <ns3/uinteger.h>

#include <algorithm>

#include "weir/ns3-scenarios/model/ns3_engine.h"

namespace weir::sim {
namespace {

constexpr Bytes kUsualWindow = 64_MiB;

// As in Linux, a window grows only while it is what holds the sender back. ns-3's grows regardless,
// and then its first cuts after congestion change nothing.
template <class Control>
class Validated final : public Control {
 public:
  void IncreaseWindow(ns3::Ptr<ns3::TcpSocketState> state, uint32_t acknowledged) override {
    const uint64_t used =
        uint64_t{state->m_bytesInFlight} + uint64_t{acknowledged} * state->m_segmentSize;
    const uint64_t window = state->m_cWnd;
    if (window < state->m_ssThresh ? window < 2 * used
                                   : window < used + uint64_t{2} * state->m_segmentSize)
      Control::IncreaseWindow(state, acknowledged);
  }

  // Linux keeps two segments too. With less than one, nothing more would ever be sent.
  uint32_t GetSsThresh(ns3::Ptr<const ns3::TcpSocketState> state, uint32_t in_flight) override {
    return std::max(Control::GetSsThresh(state, in_flight), 2 * state->m_segmentSize);
  }

  ns3::Ptr<ns3::TcpCongestionOps> Fork() override { return ns3::CopyObject<Validated>(this); }
};

ns3::Ptr<ns3::TcpCongestionOps> make_control(TcpSettings::Control control) {
  if (control == TcpSettings::Control::dctcp) return ns3::CreateObject<Validated<ns3::TcpDctcp>>();
  const auto cubic = ns3::CreateObject<Validated<ns3::TcpCubic>>();
  // Its thresholds are milliseconds, and it takes any train of ACKs here for the end of slow start.
  cubic->SetAttribute("HyStart", ns3::BooleanValue(false));
  return cubic;
}

ns3::Ptr<ns3::Node> make_tcp_node() {
  const auto node = ns3::CreateObject<ns3::Node>();
  ns3::InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.SetRoutingHelper(ns3::Ipv4StaticRoutingHelper());
  stack.Install(node);
  return node;
}

ns3::Ptr<ns3::TcpSocketBase> make_tcp_socket(ns3::TcpL4Protocol& protocol,
                                             const TransportSettings& settings, Rate line_rate) {
  const auto socket = ns3::DynamicCast<ns3::TcpSocketBase>(protocol.CreateSocket());
  const auto set_count = [&](const char* name, int64_t count) {
    socket->SetAttribute(name, ns3::UintegerValue(static_cast<uint64_t>(count)));
  };
  const auto set_time = [&](const char* name, Time time) {
    socket->SetAttribute(name, ns3::TimeValue(to_ns3(time)));
  };
  set_count("SegmentSize", settings.mtu.count());
  set_count("InitialCwnd", settings.tcp.initial_window);
  // The send buffer is the window. ns-3.37 crashes if a sender in recovery fills the receiver's, so
  // that has room for a window that is not yet read, and for over one more.
  const Bytes window = settings.window == 0_B ? kUsualWindow : settings.window;
  set_count("SndBufSize", window.count());
  set_count("RcvBufSize", (window * 2 + 64_KiB).count());
  set_count("DataRetries", settings.retries);
  set_count("DelAckCount", settings.ack_every);
  // A NIC that merges segments hands them up as soon as no more follow.
  set_time("DelAckTimeout",
           settings.framing.duration(settings.largest_frame(), line_rate) * 2 * settings.ack_every);
  set_time("MinRto", settings.timeout);
  set_time("ConnTimeout", settings.timeout);
  set_time("ClockGranularity", 1_us);
  // They count milliseconds, so every round trip would measure 0.
  socket->SetAttribute("Timestamp", ns3::BooleanValue(false));

  const auto estimator = ns3::CreateObject<ns3::RttMeanDeviation>();
  estimator->SetAttribute("InitialEstimation", ns3::TimeValue(to_ns3(settings.timeout)));
  estimator->Reset();
  socket->SetRtt(estimator);
  socket->SetCongestionControlAlgorithm(make_control(settings.tcp.control));
  return socket;
}

}  // namespace

TcpSockets::TcpSockets(const TransportSettings& settings)
    : settings_(settings), node_(make_tcp_node()) {}

ns3::Ptr<ns3::TcpSocketBase> TcpSockets::make(const ns3::Ptr<ns3::TcpL4Protocol>& protocol,
                                              Rate line_rate) {
  ns3::Ptr<ns3::TcpSocketBase>& prototype = prototypes_[line_rate];
  if (!prototype)
    prototype = make_tcp_socket(*node_->GetObject<ns3::TcpL4Protocol>(), settings_, line_rate);
  const auto socket = ns3::CopyObject<ns3::TcpSocketBase>(prototype);
  socket->SetTcp(protocol);
  return socket;
}

}  // namespace weir::sim
