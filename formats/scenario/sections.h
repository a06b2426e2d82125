// The readers of a scenario's sections. Each fills its part of the scenario, in this order.
#pragma once

#include <filesystem>

#include "weir/core/scenario/scenario.h"
#include "weir/core/workload/size_distribution.h"
#include "weir/formats/scenario/format.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

inline constexpr Time kLongestTime = 3600_s;
inline constexpr Rate kSlowestLink = 1_Gbps;
inline constexpr Rate kFastestLink = 1600_Gbps;
inline constexpr Bytes kLargestBuffer = 64_GB;
inline constexpr uint32_t kMostHosts = 65'536;
inline constexpr uint64_t kMostLinks = 262'144;
inline constexpr uint32_t kMostSwitches = 8192;
inline constexpr uint32_t kMostNics = 16;  // of a host, in the standard shapes
inline constexpr Rate kFastestDomain = 100'000_Gbps;
inline constexpr Bytes kLargestSize = 1000_GB;
inline constexpr size_t kMostSizes = 64;  // of a sweep
inline constexpr double kMostSteps = 100e6;
inline constexpr double kMostConnections = 5e6;

// Of a whole file.
Scenario read_scenario(const Field& root, Workloads workloads);
// Only as far as the policy and the transport.
Scenario read_fabric(const Field& root);

// First, since it decides what frames cost. Returns the key.
Field read_transport_kind(const Field& section, Scenario& scenario);
void read_topology(const Field& section, Scenario& scenario);
Topology read_custom_topology(const Field& section, LinkSpec link);
LinkSpec read_fast_domain(const Field& section);
// Each of these two also refuses the parts of the policy that it leaves without effect.
void read_switching(const Field& root, Scenario& scenario);
void refuse_roce_settings(const Field& policy, const Field& transport_kind);
// Of a policy that has not been read yet.
void refuse_acting_controller(const Field& policy, const Field& cause, std::string_view why);
// What the controller's section gives to the classes.
struct ClassDefaults {
  std::optional<Objective> objective{};
  std::optional<std::pair<Field, EcnProfile>> preset{};
  bool starts_from_objective = false;
};

// With no topology, what depends on the fabric goes unchecked.
Policy read_policy(const Field& section, const Topology* topology);
ClassDefaults read_controller(const Field& section, const Topology* topology,
                              ControllerSettings& out);
std::vector<Match> read_rules(const Field& match);
// Thresholds that follow the link rate are checked at each of `link_rates`.
TrafficClass read_class(const Field& section, bool is_first, std::span<const Rate> link_rates,
                        const ClassDefaults& defaults);
Objective read_objective(const Field& section, Objective defaults);
void read_transport(const Field& section, Scenario& scenario);
// Gives the classes the queues of a transport other than RoCE.
void read_other_transport(const Field& section, const Field& policy, Scenario& scenario);
void assign_second_lanes(const Field& root, Scenario& scenario);
void read_workloads(const Field& list, Scenario& scenario);
// A name, one size, or points.
SizeDistribution read_distribution(const Field& field);
void read_faults(const Field& list, Scenario& scenario);
void read_expectations(const Field& section, Scenario& scenario);
void read_goal(const Field& field, Scenario& scenario);

// Refuses a format that this release does not know.
void check_version(const Field& version);

NodeId read_node(const Field& field, const Topology& topology);
NodeId read_host(const Field& field, const Topology& topology);
NodeId read_switch(const Field& field, const Topology& topology);
// A host, which means its first GPU, or one GPU such as h0.3. `field` is where the name stands.
RankId read_rank(const Field& field, const std::string& name, const Topology& topology);
inline RankId read_rank(const Field& field, const Topology& topology) {
  return read_rank(field, field.text(), topology);
}
// `all`, or a list of hosts, GPUs and ranges such as h0-h7. A host means all its GPUs. None comes
// twice.
std::vector<RankId> read_ranks(const Field& field, const Topology& topology);

}  // namespace weir::formats
