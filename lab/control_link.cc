#include "weir/lab/control_link.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/sdn-controller/protocol.h"

namespace weir::lab {

using sdn::Json;

ControlLink::ControlLink(const Scenario& scenario, const std::filesystem::path& scenario_file,
                         const std::filesystem::path& ovs_folder, const NetworkNamespace& home,
                         Trunk& trunk)
    : scenario_(scenario), trunk_(trunk), queues_(ovs_folder, scenario.topology, scenario.policy) {
  auto [ours, theirs] = os::socket_pair();
  process_.emplace(
      os::Command{.arguments = {os::helper_program("weir-controller"), scenario_file, ovs_folder},
                  .network_namespace = home.fd(),
                  .input = theirs.get()});
  theirs = os::Fd();
  controller_.emplace(os::Stream(std::move(ours), "the controller"));
  trunk_.change_flows([&] {
    controller_->call(sdn::kInstallFlows, Json::array(), os::Deadline(std::chrono::minutes(1)));
  });
}

std::optional<Json> ControlLink::call(const char* method, Json params) {
  if (!controller_) return std::nullopt;
  try {
    return controller_->call(method, std::move(params));
  } catch (const RunError& error) {
    warnings_.push_back(fmt::format("the run went on without the controller: {}", error.what()));
    controller_.reset();
    return std::nullopt;
  }
}

std::vector<Decision> ControlLink::decide(const Telemetry& telemetry, Fabric& fabric) {
  follow_thresholds(telemetry.at, fabric, false);
  // An idle fabric has nothing to report, and a retransmission timeout is many idle rounds long.
  if (telemetry.queues.empty()) return {};
  const std::optional<Json> reply =
      call(sdn::kDecide, Json::array({sdn::encode_telemetry(telemetry)}));
  return reply ? sdn::decode_decisions(*reply) : std::vector<Decision>();
}

bool ControlLink::apply(Time now, const std::vector<Decision>& /*decisions*/, Fabric& fabric) {
  const bool written = call(sdn::kCommit, Json::array()).has_value();
  follow_thresholds(now, fabric, true);
  return written;
}

void ControlLink::links_changed(std::span<const PortId> link_ends, bool up) {
  trunk_.change_flows([&] { call(sdn::kSetLinks, Json::array({link_ends, up})); });
}

void ControlLink::follow_thresholds(Time now, Fabric& fabric, bool catch_up) {
  for (const auto& [key, thresholds, complaint] : queues_.take_changes(catch_up)) {
    const TrafficClass& traffic_class = scenario_.policy.classes[key.traffic_class];
    if (thresholds) {
      fabric.switch_port(key.port).set_thresholds(now, traffic_class.priority, *thresholds);
    } else {
      warnings_.push_back(fmt::format("at {} the Queue row of {}, class '{}', was ignored: {}",
                                      approximately(now), scenario_.topology.port_name(key.port),
                                      traffic_class.name, complaint));
    }
  }
}

}  // namespace weir::lab
