// Sentences that say why a run went wrong, or why it may not mean what it seems to.
#pragma once

#include "weir/core/fabric/fabric.h"
#include "weir/core/results/result.h"

namespace weir {

// Where most packets were dropped and why; empty if none were.
std::string describe_drops(const Topology& topology, const Fabric& fabric);

// Follows the pauses from a queue pair's NIC, or from its path, to the host that causes them or
// round the circle that they form. Empty if nothing is paused.
std::string describe_pauses(const Scenario& scenario, Fabric& fabric, QpId qp,
                            ClassId traffic_class);

// For a run that finished.
std::vector<std::string> find_warnings(const Scenario& scenario, const TrafficPlan& plan,
                                       const RunResult& result);
// The first alarms that the controller raised.
std::vector<std::string> describe_alerts(const ControlLog& log);

}  // namespace weir
