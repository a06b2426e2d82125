#pragma once

#include "weir/core/telemetry/counter_differ.h"
#include "weir/sdn-controller/drivers/sonic/nic_client.h"
#include "weir/sdn-controller/drivers/sonic/switch_client.h"

namespace weir::sdn {

struct SonicOptions {
  std::map<NodeId, std::string> switches;  // their agents' addresses
  std::map<NodeId, std::string> hosts;
  std::optional<service::TlsFiles> tls;
  std::chrono::milliseconds patience{};  // for all the agents of one reading
};

// SONiC's switches and their hosts' NICs, each through its agent. It asks all at once, and one that
// is late or away only counts as silent.
class SonicDriver final : public SwitchDriver {
 public:
  // Throws InputError.
  SonicDriver(const FabricConfig& fabric, const SonicOptions& options, const DriverLog& log);

  void read(Telemetry& telemetry) override;
  void write(Plan& plan) override;
  void route(const Routes& routes) override;
  void poll() override { service::Client::poll(); }
  std::optional<Thresholds> thresholds(PortId port, ClassId id) const override;
  void add_metrics(service::Scrape& scrape) const override;

 private:
  void await_agents();
  void match_ports(NodeId node, const SwitchClient& client);
  void note_thresholds(const SwitchReading& reading, const std::vector<PortId>& ports);
  void release_again(NodeId node, AgentLink& agent);
  std::vector<PortId> choices_on(const FlowChange& change);
  Json pin_call(const FlowChange& change, const FlowKey& key, PortId hop) const;

  FabricView view_;
  std::chrono::milliseconds patience_;
  PriorityMask priorities_ = 0;
  CounterDiffer differ_;
  Routing routing_;
  std::map<NodeId, std::map<FlowKey, Json>> unreleased_;  // calls that did not get through
  std::map<NodeId, SwitchClient> switches_;
  std::map<NodeId, NicClient> hosts_;
  std::map<NodeId, std::vector<PortId>> ports_;  // by a switch's own order
  std::vector<std::string> port_names_;          // SONiC's, by port; empty if it has none
  std::vector<Thresholds> thresholds_;           // by FabricView::index
};

}  // namespace weir::sdn
