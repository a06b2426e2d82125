// The readers of a scenario's sections. Each fills its part of the scenario, in this order.
#pragma once

#include "weir/core/scenario.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

inline constexpr Time kLongestTime = 3600_s;
inline constexpr Rate kFastestLink = 1600_Gbps;
inline constexpr Bytes kLargestBuffer = 64_GB;

void read_topology(const Field& section, Scenario& scenario);
void read_transport(const Field& section, Scenario& scenario);
// Thresholds that follow the link rate are checked at each of `link_rates`.
Policy read_policy(const Field& section, std::span<const Rate> link_rates);
void read_workloads(const Field& list, Scenario& scenario);
void read_faults(const Field& list, Scenario& scenario);
void read_expectations(const Field& section, Scenario& scenario);

// Refuses a format that this release does not know.
void check_version(const Field& version);

NodeId read_node(const Field& field, const Topology& topology);
NodeId read_host(const Field& field, const Topology& topology);
// `all`, or a list of hosts and ranges such as h0-h7. No host comes twice.
std::vector<NodeId> read_hosts(const Field& field, const Topology& topology);

}  // namespace weir::formats
