#pragma once

#include "weir/sdn-controller/drivers/ovs/flow_installer.h"
#include "weir/sdn-controller/drivers/ovs/queue_table.h"
#include "weir/sdn-controller/drivers/switch_driver.h"

namespace weir::sdn {

// Open vSwitch: paths over OpenFlow, and thresholds through OVSDB. It has no queues to report, so
// each round's caller brings those.
class OvsDriver final : public SwitchDriver {
 public:
  OvsDriver(const FabricConfig& fabric, const std::filesystem::path& run_folder, DriverLog log);

  void read(Telemetry& telemetry) override;
  void write(Plan& plan) override;
  void route(const Routes& routes) override { flows_.route(routes); }
  void poll() override;
  std::optional<Thresholds> thresholds(PortId port, ClassId id) const override {
    return queues_.present({port, id});
  }
  void add_metrics(service::Scrape& scrape) const override;

 private:
  std::filesystem::path socket_;
  DriverLog log_;
  QueueTable queues_;
  FlowInstaller flows_;
  std::optional<bool> was_connected_;
};

}  // namespace weir::sdn
