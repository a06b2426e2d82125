#include "weir/sdn-controller/drivers/ovs/ovs_driver.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/drivers/metric_table.h"

namespace weir::sdn {
namespace {

std::filesystem::path trusted_socket(const std::filesystem::path& run_folder) {
  os::require_not_squatted(run_folder / Ovsdb::kSocket);
  return run_folder / Ovsdb::kSocket;
}

}  // namespace

OvsDriver::OvsDriver(const FabricConfig& fabric, const std::filesystem::path& run_folder,
                     DriverLog log)
    : socket_(trusted_socket(run_folder)),
      log_(std::move(log)),
      queues_(run_folder, fabric.topology, fabric.policy),
      flows_(run_folder, fabric.topology) {}

void OvsDriver::read(Telemetry& telemetry) {
  queues_.refresh(false);
  for (QueueSample& queue : telemetry.queues) {
    if (queue.thresholds == Thresholds{})
      queue.thresholds = thresholds(queue.port, queue.traffic_class).value_or(Thresholds{});
    queue.unknown.remove({Figure::thresholds});
    if (find_defect(queue.thresholds)) queue.unknown.add({Figure::thresholds});
  }
}

void OvsDriver::write(Plan& plan) {
  if (!plan.thresholds.empty()) queues_.write(plan.thresholds);
  for (FlowChange& change : plan.flows) {
    try {
      if (change.outcome == Outcome::applied) flows_.move(change);
    } catch (const Error& error) {
      mark_as_lost(change, error.what());
    }
  }
}

void OvsDriver::poll() {
  queues_.refresh(false);
  const bool is_connected = queues_.is_connected();
  if (std::exchange(was_connected_, is_connected) != is_connected)
    log_(fmt::format("{} OVSDB at {}", is_connected ? "connected to" : "waiting for",
                     socket_.string()));
}

void OvsDriver::add_metrics(service::Scrape& scrape) const {
  scrape.family(kMetrics["ovsdb_connected"]);
  scrape.sample(queues_.is_connected() ? 1 : 0);
  scrape.family(kMetrics["ovsdb_connections_total"]);
  scrape.sample(static_cast<double>(queues_.connections()));
}

}  // namespace weir::sdn
