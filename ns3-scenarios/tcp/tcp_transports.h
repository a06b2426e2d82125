#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/transport/transport_store.h"
#include "weir/ns3-scenarios/model/nic_device.h"
#include "weir/ns3-scenarios/tcp/tcp_transport.h"

namespace weir::sim {

// The workloads' TCP connections. A connection's two ports spell out its number, so a segment finds
// its socket with no search.
class TcpTransports final : public TransportStore {
 public:
  // `devices` are by port.
  TcpTransports(FabricContext& context, const TrafficPlan& plan,
                std::span<const ns3::Ptr<FabricDevice>> devices);

  Transport& create(const TransportPlace& place) override;
  // Once the hosts have their IP stacks.
  void attach_to_stacks();

  // The rest is for the transports.
  TcpTransport& end_of(QpId qp) { return ends_[qp].value(); }
  NicDevice& nic(PortId id) const { return static_cast<NicDevice&>(*devices_[id]); }
  Payloads& payloads() const { return context_.payloads; }
  ns3::Ptr<WorkloadSocket> make_socket(QpId qp);

 private:
  class Demultiplexer;

  // Where one end of a connection is.
  struct Endpoint {
    uint32_t address;
    uint16_t port;

    bool operator==(const Endpoint&) const = default;
  };

  Endpoint endpoint_of(QpId qp) const;
  // Null if no workload has such a connection.
  TcpTransport* find(Endpoint local, Endpoint peer);

  FabricContext& context_;
  const TrafficPlan& plan_;
  std::span<const ns3::Ptr<FabricDevice>> devices_;
  std::vector<uint64_t> messages_;  // that each queue pair will be given
  std::vector<std::optional<TcpTransport>> ends_;
  std::map<Rate, ns3::Ptr<WorkloadSocket>> prototypes_;
};

}  // namespace weir::sim
