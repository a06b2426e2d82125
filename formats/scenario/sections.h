// The readers of a scenario's sections. Each fills its part of the scenario, in this order.
#pragma once

#include <filesystem>

#include "weir/core/scenario/scenario.h"
#include "weir/core/workload/size_distribution.h"
#include "weir/formats/keys/format.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/setting.h"

namespace weir::formats {

// Of a whole file.
Scenario read_scenario(const Setting& root, Workloads workloads);
// Only as far as the policy and the transport.
Scenario read_fabric(const Setting& root);

// Nothing for `ideal`.
std::optional<Calibration> read_calibration(const Setting& section);
// It decides what frames cost. Returns the key.
Setting read_transport_kind(const Setting& section, Scenario& scenario);
void read_topology(const Setting& section, Scenario& scenario);
Topology read_custom_topology(const Setting& section, LinkSpec link);
// For a topology whose hosts have their numbers of GPUs.
void read_fast_domain(const Setting& section, Scenario& scenario);
// Each of these two also refuses the parts of the policy that it leaves without effect.
void read_switching(const Setting& root, Scenario& scenario);
void refuse_roce_settings(const Setting& policy, const Setting& transport_kind);
// Of a policy that has not been read yet.
void refuse_acting_controller(const Setting& policy, const Setting& cause, std::string_view why);
// What the controller's section and the NIC give to the classes.
struct ClassDefaults {
  std::optional<Objective> objective{};
  std::optional<std::pair<Setting, EcnProfile>> preset{};
  bool starts_from_objective = false;
  bool follows_paper = false;  // DCQCN's preset
};

// With no topology, what depends on the fabric goes unchecked.
Policy read_policy(const Setting& section, const Topology* topology, const NicProfile& nic = {});
ClassDefaults read_controller(const Setting& section, const Topology* topology,
                              ControllerSettings& out);
std::vector<Match> read_rules(const Setting& match);
// Thresholds that follow the link rate are checked at each of `link_rates`.
TrafficClass read_class(const Setting& section, bool is_first, std::span<const Rate> link_rates,
                        const ClassDefaults& defaults);
// The `ecn`, `pfc` and `lossless` of an item of `by_port`, on top of its class's.
void read_port_tuning(const Setting& item, std::span<const Rate> link_rates, TrafficClass& out);
void read_port_exceptions(const Setting& list, const Topology* topology,
                          std::span<const Rate> link_rates, Policy& policy);
Objective read_objective(const Setting& section, Objective defaults);
void read_transport(const Setting& section, Scenario& scenario);
// Gives the classes the queues of a transport other than RoCE.
void read_other_transport(const Setting& section, const Setting& policy, Scenario& scenario);
void assign_second_lanes(const Setting& root, Scenario& scenario);
void read_workloads(const Setting& root, const Setting& list, Workloads use, Scenario& scenario);
// A name, one size, or points.
SizeDistribution read_distribution(const Setting& field);
void read_faults(const Setting& list, Scenario& scenario);
void read_expectations(const Setting& section, Scenario& scenario);
void read_goal(const Setting& field, Scenario& scenario);

// Refuses a format that this release does not know.
void check_version(const Field& version);

NodeId read_node(const Field& field, const Topology& topology);
// Of `leaf0`, or of `leaf0:Ethernet8` with the name of its port.
struct LinkEnd {
  NodeId node;
  std::string port;
};
LinkEnd read_link_end(const Field& field, const Topology& topology);
NodeId read_host(const Field& field, const Topology& topology);
NodeId read_switch(const Field& field, const Topology& topology);
// A host, which means its first GPU, or one GPU such as h0.3. `field` is where the name stands.
RankId read_rank(const Field& field, const std::string& name, const Topology& topology);
inline RankId read_rank(const Field& field, const Topology& topology) {
  return read_rank(field, field.text(), topology);
}
// The first and the last of a host, a GPU or a range such as h0-h7.
std::pair<RankId, RankId> read_rank_range(const Field& field, const std::string& text,
                                          const Topology& topology);
// `all`, or a list of hosts, GPUs and ranges such as h0-h7. A host means all its GPUs. None comes
// twice.
std::vector<RankId> read_ranks(const Setting& field, const Topology& topology);

}  // namespace weir::formats
