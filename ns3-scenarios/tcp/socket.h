#pragma once

#include <ns3/node.h>
#include <ns3/tcp-l4-protocol.h>
#include <ns3/tcp-socket-base.h>

#include <map>

#include "weir/core/config/transport.h"

namespace weir::sim {

// Makes sockets that are set up for a data centre: ns-3's defaults are those of the wide area.
class TcpSockets {
 public:
  explicit TcpSockets(const TransportSettings& settings);

  // It has ns-3's IPv4 stack and only a loopback interface, which sockets insist on. No segment
  // passes through it.
  const ns3::Ptr<ns3::Node>& node() const { return node_; }
  ns3::Ptr<ns3::TcpSocketBase> make(const ns3::Ptr<ns3::TcpL4Protocol>& protocol, Rate line_rate);

 private:
  const TransportSettings& settings_;
  ns3::Ptr<ns3::Node> node_;
  // To copy one costs a small part of setting all its attributes again.
  std::map<Rate, ns3::Ptr<ns3::TcpSocketBase>> prototypes_;
};

}  // namespace weir::sim
