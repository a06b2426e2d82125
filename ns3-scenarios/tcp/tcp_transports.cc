#include "weir/ns3-scenarios/tcp/tcp_transports.h"

#include <ns3/ipv4-interface.h>
#include <ns3/ipv4-route.h>
#include <ns3/ipv4.h>
#include <ns3/ipv6-interface.h>
#include <ns3/ipv6-route.h>
#include <ns3/tcp-l4-protocol.h>

#include <algorithm>
#include <array>

#include "weir/core/big_endian.h"
#include "weir/core/topology/addresses.h"
#include "weir/core/wire/ip_frame.h"

namespace weir::sim {
namespace {

// The first end's port has the low bits of a connection's number, and the second end's the high
// ones. Both ranges are below ns-3's ephemeral ports, which an application has at one end.
constexpr uint32_t kPortsInRange = 16'384;
constexpr uint32_t kFirstEndPorts = 2 * kPortsInRange;
constexpr uint32_t kSecondEndPorts = kPortsInRange;

}  // namespace

// Takes TCP's place on a NIC's interface. The host's own TCP gets what is no workload's.
class TcpTransports::Demultiplexer final : public ns3::IpL4Protocol {
 public:
  Demultiplexer(TcpTransports& all, const ns3::Node& host)
      : all_(all), tcp_(host.GetObject<ns3::TcpL4Protocol>()) {}

  RxStatus Receive(ns3::Ptr<ns3::Packet> segment, const ns3::Ipv4Header& header,
                   ns3::Ptr<ns3::Ipv4Interface> interface) override {
    std::array<uint8_t, 4> ports{};
    segment->CopyData(ports.data(), ports.size());
    const auto endpoint = [&](ns3::Ipv4Address address, size_t at) {
      return Endpoint{address.Get(), static_cast<uint16_t>(load_big_endian(ports, at, 2))};
    };
    const TcpTransport* end =
        all_.find(endpoint(header.GetDestination(), 2), endpoint(header.GetSource(), 0));
    if (end == nullptr) return tcp_->Receive(segment, header, interface);
    if (end->socket() == nullptr) return RX_ENDPOINT_CLOSED;
    end->socket()->receive(segment, header, interface);
    return RX_OK;
  }
  RxStatus Receive(ns3::Ptr<ns3::Packet> segment, const ns3::Ipv6Header& header,
                   ns3::Ptr<ns3::Ipv6Interface> interface) override {
    return tcp_->Receive(segment, header, interface);
  }
  int GetProtocolNumber() const override { return tcp_->GetProtocolNumber(); }
  void SetDownTarget(DownTargetCallback target) override { tcp_->SetDownTarget(target); }
  void SetDownTarget6(DownTargetCallback6 target) override { tcp_->SetDownTarget6(target); }
  DownTargetCallback GetDownTarget() const override { return tcp_->GetDownTarget(); }
  DownTargetCallback6 GetDownTarget6() const override { return tcp_->GetDownTarget6(); }

 private:
  TcpTransports& all_;
  ns3::Ptr<ns3::TcpL4Protocol> tcp_;
};

TcpTransports::TcpTransports(FabricContext& context, const TrafficPlan& plan,
                             std::span<const ns3::Ptr<FabricDevice>> devices)
    : context_(context),
      plan_(plan),
      devices_(devices),
      messages_(plan.queue_pairs.size()),
      ends_(plan.queue_pairs.size()) {
  WEIR_ASSERT(ends_.size() / 2 <= size_t{kPortsInRange} * kPortsInRange);
  block_ = reinterpret_cast<const std::byte*>(ends_.data());
  stride_ = sizeof(decltype(ends_)::value_type);
  for (size_t i = 0; i < plan.workloads.size(); ++i) {
    const auto& [graph, first_qp] = plan.workloads[i];
    for (const Step& step : graph.steps()) {
      if (step.kind != Step::Kind::transfer) continue;
      for (uint32_t turn = 0; turn < step.lanes; ++turn) {
        const uint64_t runs = (step.runs() + step.lanes - 1 - turn) / step.lanes;
        messages_[first_qp + step.subject + 2 * ((step.first_lane + turn) % step.lanes)] +=
            runs * context.scenario.workloads[i].iterations;
      }
    }
  }
}

Transport& TcpTransports::create(const TransportPlace& place) {
  return ends_[place.qp].emplace(place, messages_[place.qp], *this);
}

void TcpTransports::attach_to_stacks() {
  for (const ns3::Ptr<FabricDevice>& device : devices_) {
    if (!context_.scenario.topology.is_nic(device->port_id())) continue;
    const auto ip = device->GetNode()->GetObject<ns3::Ipv4>();
    ip->Insert(ns3::CreateObject<Demultiplexer>(*this, *device->GetNode()),
               static_cast<uint32_t>(ip->GetInterfaceForDevice(device)));
  }
  context_.claim = [this](const IpFlow& flow, const Payload& segment) {
    if (flow.protocol != IpProtocol::tcp) return false;
    TcpTransport* end =
        find({flow.source, flow.source_port}, {flow.destination, flow.destination_port});
    if (end != nullptr && end->socket() != nullptr) end->take_segment(segment);
    return end != nullptr;
  };
}

// A connection that moves to another NIC of a bond keeps its address.
TcpTransports::Endpoint TcpTransports::endpoint_of(QpId qp) const {
  const uint32_t number = qp / 2;
  return {ip_address(context_.scenario.topology, plan_.queue_pairs[qp].nic),
          static_cast<uint16_t>(qp % 2 == 0 ? kFirstEndPorts + number % kPortsInRange
                                            : kSecondEndPorts + number / kPortsInRange)};
}

TcpTransport* TcpTransports::find(Endpoint local, Endpoint peer) {
  const uint32_t number = std::min(local.port, peer.port) % kPortsInRange * kPortsInRange +
                          std::max(local.port, peer.port) % kPortsInRange;
  const QpId qp = 2 * number + (local.port > peer.port ? 0 : 1);
  const bool exists =
      qp < ends_.size() && ends_[qp] && endpoint_of(qp) == local && endpoint_of(far_qp(qp)) == peer;
  return exists ? &end_of(qp) : nullptr;
}

ns3::Ptr<WorkloadSocket> TcpTransports::make_socket(QpId qp) {
  const Scenario& scenario = context_.scenario;
  const QueuePairSpec& spec = plan_.queue_pairs[qp];
  const Rate line_rate = scenario.topology.port(spec.nic).link.rate;
  ns3::Ptr<WorkloadSocket>& prototype = prototypes_[line_rate];
  if (!prototype) prototype = WorkloadSocket::make_prototype(scenario.transport, line_rate);
  const auto address_of = [&](QpId end) {
    const auto [address, port] = endpoint_of(end);
    return ns3::InetSocketAddress(ns3::Ipv4Address(address), port);
  };
  auto socket = ns3::CopyObject<WorkloadSocket>(prototype);
  socket->establish(devices_[spec.nic], address_of(qp), address_of(far_qp(qp)));
  socket->SetIpTos(tos_of(scenario.policy.classes[spec.traffic_class].dscp, Ecn::not_capable));
  return socket;
}

}  // namespace weir::sim
