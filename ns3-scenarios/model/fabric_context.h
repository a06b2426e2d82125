#pragma once

#include <functional>

#include "weir/core/scenario/scenario.h"
#include "weir/ns3-scenarios/model/address_table.h"
#include "weir/ns3-scenarios/model/ip_flow.h"
#include "weir/ns3-scenarios/model/ns3_engine.h"
#include "weir/ns3-scenarios/model/payloads.h"

namespace weir::sim {

// What the devices of one fabric share.
struct FabricContext {
  explicit FabricContext(const Scenario& of)
      : scenario(of), payloads(of.transport.kind == TransportKind::tcp) {}

  const Scenario& scenario;
  Ns3Engine engine;
  Payloads payloads;
  AddressTable addresses;
  // True if the packet is a workload's, whose transport then sends it. Null unless that is TCP.
  std::function<bool(const IpFlow& flow, const Payload& payload)> claim;
  // It is called once, before the first packet of no workload.
  std::function<void(Time now)> on_first_guest;
};

}  // namespace weir::sim
