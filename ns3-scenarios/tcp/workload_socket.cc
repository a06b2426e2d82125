#include "weir/ns3-scenarios/tcp/workload_socket.h"

#include <ns3/boolean.h>
#include <ns3/ipv4-interface.h>
#include <ns3/node.h>
#include <ns3/rtt-estimator.h>
#include <ns3/simulator.h>
#include <ns3/tcp-cubic.h>
#include <ns3/tcp-dctcp.h>
#include <ns3/tcp-header.h>
#include <ns3/tcp-l4-protocol.h>
#include <ns3/tcp-prr-recovery.h>
#include <ns3/tcp-rx-buffer.h>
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

}  // namespace

ns3::Ptr<WorkloadSocket> WorkloadSocket::make_prototype(const TransportSettings& settings,
                                                        Rate line_rate) {
  auto socket = ns3::CreateObject<WorkloadSocket>();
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
  set_time("ClockGranularity", 1_us);
  // They count milliseconds, so every round trip would measure 0.
  socket->SetAttribute("Timestamp", ns3::BooleanValue(false));

  const auto estimator = ns3::CreateObject<ns3::RttMeanDeviation>();
  estimator->SetAttribute("InitialEstimation", ns3::TimeValue(to_ns3(settings.timeout)));
  estimator->Reset();
  socket->SetRtt(estimator);
  socket->SetCongestionControlAlgorithm(make_control(settings.tcp.control));
  socket->SetRecoveryAlgorithm(ns3::CreateObject<ns3::TcpPrrRecovery>());
  return socket;
}

void WorkloadSocket::establish(const ns3::Ptr<ns3::NetDevice>& nic,
                               const ns3::InetSocketAddress& local,
                               const ns3::InetSocketAddress& peer) {
  SetNode(nic->GetNode());
  SetTcp(m_node->GetObject<ns3::TcpL4Protocol>());
  m_boundnetdevice = nic;
  m_endPoint = &end_point_.emplace(local.GetIpv4(), local.GetPort());
  m_endPoint->SetPeer(peer.GetIpv4(), peer.GetPort());

  const ns3::SequenceNumber32 after_syn(1);
  m_tcb->m_nextTxSequence = after_syn;
  m_tcb->m_highTxMark = after_syn;
  m_tcb->m_lastAckedSeq = after_syn;
  m_highRxAckMark = after_syn;
  m_txBuffer->SetHeadSequence(after_syn);
  m_tcb->m_rxBuffer->SetNextRxSequence(after_syn);

  m_sndWindShift = m_rcvWindShift = CalculateWScale();
  m_rWnd = uint32_t{AdvertisedWindowSize()} << m_sndWindShift;
  m_tcb->m_cWnd = GetInitialCwnd() * GetSegSize();
  m_tcb->m_cWndInfl = m_tcb->m_cWnd;
  m_tcb->m_ssThresh = GetInitialSSThresh();
  if (m_tcb->m_useEcn == ns3::TcpSocketState::On) m_tcb->m_ecnState = ns3::TcpSocketState::ECN_IDLE;
  m_congestionControl->CongestionStateSet(m_tcb, ns3::TcpSocketState::CA_OPEN);
  m_rto = m_minRto + m_clockGranularity;
  m_dataRetrCount = m_dataRetries;
  m_delAckCount = m_delAckMaxCount;  // the first segment is acknowledged at once
  m_state = ESTABLISHED;
  m_connected = true;
}

void WorkloadSocket::receive(const ns3::Ptr<ns3::Packet>& segment, const ns3::Ipv4Header& header,
                             const ns3::Ptr<ns3::Ipv4Interface>& interface) {
  const bool has_given_up = m_endPoint == nullptr;
  if (!has_given_up) ForwardUp(segment, header, m_endPoint->GetPeerPort(), interface);
}

// A bare ACK overtakes the data that waits in its host. TCP is to ignore only the older
// acknowledgement that the data bears, but ns-3 discards the data with it.
void WorkloadSocket::DoForwardUp(ns3::Ptr<ns3::Packet> segment, const ns3::Address& from,
                                 const ns3::Address& to) {
  ns3::TcpHeader header;
  const bool has_data = segment->PeekHeader(header) < segment->GetSize();
  if (has_data && header.GetAckNumber() < m_txBuffer->HeadSequence()) {
    segment->RemoveHeader(header);
    header.SetAckNumber(m_txBuffer->HeadSequence());
    segment->AddHeader(header);
  }
  ns3::TcpSocketBase::DoForwardUp(segment, from, to);
}

void WorkloadSocket::abandon() {
  CancelAllTimers();
  m_endPoint = nullptr;
  // It may have events of this instant that cannot be cancelled, and must outlive them.
  ns3::Simulator::ScheduleNow([self = ns3::Ptr<WorkloadSocket>(this)] {});
}

}  // namespace weir::sim
