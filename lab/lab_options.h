#pragma once

#include <map>

#include "weir/core/results/progress.h"
#include "weir/core/results/result.h"
#include "weir/core/workload/recording.h"
#include "weir/lab/hosts/container_options.h"
#include "weir/lab/net/data_path.h"

namespace weir::lab {

// A shell command that runs while virtual time stands still. It can use OVS's tools on the lab's
// switches and enter its namespaces, and what it changes is in force when time goes on.
struct ScheduledCommand {
  Time at;
  std::string command;
};

struct LabOptions {
  DataPath data_path{};
  bool logs_changes = true;  // the controller's and the user's, for the results
  bool on_wall_clock = false;
  std::optional<double> slowdown{};  // of that clock; left out: one that the machine can hold
  bool stays_up = false;  // until it is taken down. It needs the wall clock, and containers
  // With these, hosts run programs and have RDMA devices.
  std::optional<ContainerOptions> containers{};
  std::map<NodeId, std::filesystem::path> joined{};  // hosts' network namespaces that exist already

  std::optional<std::filesystem::path> capture_folder{};
  std::function<std::filesystem::path(size_t workload, NodeId host)> command_output_file{};
  std::vector<ScheduledCommand> interventions{};
  Time restart_after = 1_ms;  // of a controller or an OVSDB server that has died

  // Reads the resolved scenario that comes with a new fault or policy.
  std::function<Scenario(const std::string& text)> read_scenario{};
  std::function<void()> on_ready{};
  ProgressListener on_progress{};
};

struct LabOutcome {
  RunResult result;
  std::map<std::string, std::string> versions;
  std::map<std::string, uint64_t> counters;  // of the work that OVS and the kernel did
  std::string setup;                         // as JSON: the data path, the clock and the hosts
  double running_seconds = 0;
  // By workload of commands. Nothing unless the run is valid, and all could be recorded.
  std::optional<std::map<size_t, Recording>> recordings{};
};

}  // namespace weir::lab
