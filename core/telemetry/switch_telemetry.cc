#include "weir/core/telemetry/switch_telemetry.h"

#include "weir/core/topology/addresses.h"

namespace weir {

SwitchTelemetry::SwitchTelemetry(const FabricConfig& config, Fabric& fabric,
                                 const Watchdog& watchdog, uint64_t seed)
    : view_(config), fabric_(fabric), poller_(config, fabric, watchdog, seed), differ_(view_) {
  // A switch's table of neighbours gives these.
  for (PortId port = 0; port < config.topology.port_count(); ++port) {
    if (config.topology.is_nic(port))
      differ_.flows().set_address(ip_address(config.topology, port), port);
  }
}

const Telemetry& SwitchTelemetry::sample(Time now) {
  reading_ = poller_.poll(now);
  for (const std::optional<SwitchReading>& each : reading_.switches)
    recorded_ += each ? each->queues.size() + each->flows.size() : 1;
  if (recorded_ <= kMostRecorded) recording_.push_back(reading_);

  queue_pairs_.clear();
  for (QpId qp = 0; qp < fabric_.queue_pair_count(); ++qp) {
    if (!fabric_.is_active(qp)) continue;
    const QueuePairSpec spec = fabric_.spec_of(qp);
    queue_pairs_.emplace(Connection{spec.nic, spec.peer_nic, spec.udp_source_port}, qp);
  }
  telemetry_ = differ_.diff(reading_);
  for (FlowSample& flow : std::exchange(telemetry_.flows, {})) {
    if (find_queue_pair(flow)) telemetry_.flows.push_back(std::move(flow));
  }
  return telemetry_;
}

bool SwitchTelemetry::find_queue_pair(FlowSample& flow) {
  const auto found = queue_pairs_.find({flow.source(), flow.destination, flow.udp_source_port});
  if (found != queue_pairs_.end()) flow.id = found->second;
  return found != queue_pairs_.end();
}

}  // namespace weir
