#pragma once

#include <ns3/inet-socket-address.h>
#include <ns3/ipv4-end-point.h>
#include <ns3/net-device.h>
#include <ns3/tcp-socket-base.h>
#include <ns3/tcp-tx-buffer.h>

#include <optional>

#include "weir/core/config/transport.h"

namespace weir::sim {

// ns-3's TCP socket, set up for a data centre: its defaults are those of the wide area. It sends
// through its node's stack. It is not in that stack's list of sockets, which is searched for each
// segment and never lets go of a socket at once; so its owner gives it what arrives.
class WorkloadSocket final : public ns3::TcpSocketBase {
 public:
  // Makes one to copy, which costs a small part of setting all its attributes again.
  static ns3::Ptr<WorkloadSocket> make_prototype(const TransportSettings& settings, Rate line_rate);

  WorkloadSocket() = default;
  WorkloadSocket(const WorkloadSocket& prototype) : ns3::TcpSocketBase(prototype) {}
  WorkloadSocket& operator=(const WorkloadSocket&) = delete;
  ~WorkloadSocket() override { m_endPoint = nullptr; }

  // As a handshake with a socket like it would leave it, since jobs open their connections early.
  void establish(const ns3::Ptr<ns3::NetDevice>& nic, const ns3::InetSocketAddress& local,
                 const ns3::InetSocketAddress& peer);
  void receive(const ns3::Ptr<ns3::Packet>& segment, const ns3::Ipv4Header& header,
               const ns3::Ptr<ns3::Ipv4Interface>& interface);
  // With no word to its peer.
  void abandon();
  // Of all that it has been given to send.
  Bytes unacknowledged() const { return Bytes(m_txBuffer->Size()); }

 private:
  void DoForwardUp(ns3::Ptr<ns3::Packet> segment, const ns3::Address& from,
                   const ns3::Address& to) override;

  std::optional<ns3::Ipv4EndPoint> end_point_;
};

}  // namespace weir::sim
