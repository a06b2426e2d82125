#include "weir/agent/hardware/dcb_plan.h"

#include <fmt/format.h>
#include <linux/dcbnl.h>

#include <algorithm>
#include <set>

namespace weir::agent {
namespace {

// Traffic class 0 has the priorities of no class. Strict ones come last, as a NIC serves the
// highest first.
void plan_ets(const Policy& policy, size_t traffic_classes, HardwarePlan& plan) {
  const std::map<Priority, int64_t> sharing = link_percentages(policy, Unclassed::given_a_share);
  std::vector<Priority> strict;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((policy.strict_priorities() & mask_of(priority)) != 0) strict.push_back(priority);
  }
  // A NIC's shares come to 100, so one traffic class has to share.
  const size_t needed = std::max<size_t>(1, sharing.size()) + strict.size();
  if (needed > traffic_classes) {
    plan.gaps.push_back(
        fmt::format("ETS is left as it is: the policy needs {} traffic classes, and the NIC has {}",
                    needed, traffic_classes));
    return;
  }
  std::vector<int64_t> class_of(kPriorities);
  std::vector<int64_t> shares(sharing.empty() ? 1 : 0, 100);
  for (const auto& [priority, share] : sharing) {
    class_of[priority] = std::ssize(shares);
    shares.push_back(share);
  }
  for (size_t i = 0; i < strict.size(); ++i)
    class_of[strict[i]] = static_cast<int64_t>(shares.size() + i);
  plan.settings[kTrafficClassOf] = class_of;
  plan.settings[kSelection].assign(shares.size(), IEEE_8021QAZ_TSA_ETS);
  plan.settings[kSelection].resize(kPriorities, IEEE_8021QAZ_TSA_STRICT);
  plan.settings[kBandwidth] = shares;
  plan.settings[kBandwidth].resize(kPriorities);
}

// For a driver that has such a mode: see DcbDriver.
void plan_dscp_mode(const Policy& policy, const DcbState& present, HardwarePlan& plan) {
  std::set<uint8_t> named{policy.cnp_dscp};
  Priority highest = policy.cnp_priority;
  for (const TrafficClass& traffic_class : policy.classes) {
    named.insert(traffic_class.dscp);
    highest = std::max(highest, traffic_class.priority);
  }
  if (highest >= present.traffic_classes) {
    plan.gaps.push_back(fmt::format(
        "ETS and the DSCP map are left as they are: the policy uses priority {}, and this NIC maps "
        "DSCPs only to the first {}",
        highest, present.traffic_classes));
    return;
  }
  std::vector<int64_t>& map = plan.settings[kDscpMap] = present.settings.at(kDscpMap);
  for (uint8_t dscp = 0; dscp < kDscps; ++dscp) {
    if (map[dscp] != 0 || named.contains(dscp)) map[dscp] = mask_of(policy.priority_of_dscp(dscp));
  }
  plan.notes.emplace_back(
      "DSCPs of no class keep the driver's own priorities, since each entry of the map resets the "
      "interface");

  for (const char* name : setting_names(DcbPart::ets))
    plan.settings[name] = present.settings.at(name);
  std::map<Priority, int64_t> shares = link_percentages(policy, Unclassed::given_a_share);
  // A NIC's shares come to 100, so one traffic class has to share.
  if (shares.empty()) shares[0] = 100;
  for (Priority priority = 0; priority < static_cast<Priority>(present.traffic_classes);
       ++priority) {
    const bool is_strict =
        (policy.strict_priorities() & mask_of(priority)) != 0 && !shares.contains(priority);
    plan.settings[kTrafficClassOf][priority] = priority;
    plan.settings[kSelection][priority] =
        is_strict ? IEEE_8021QAZ_TSA_STRICT : IEEE_8021QAZ_TSA_ETS;
    plan.settings[kBandwidth][priority] = shares[priority];
  }
}

}  // namespace

HardwarePlan plan_dcb(const Policy& policy, const DcbState& present, const DcbDriver& driver) {
  HardwarePlan plan;
  if (driver.has_dscp_mode) {
    plan_dscp_mode(policy, present, plan);
  } else {
    // All of them, since a NIC has a default of its own for any that is left out.
    for (uint8_t dscp = 0; dscp < kDscps; ++dscp)
      plan.settings[kDscpMap].push_back(mask_of(policy.priority_of_dscp(dscp)));
    plan_ets(policy, present.traffic_classes, plan);
  }

  const bool uses_pfc = policy.pause_scope == PauseScope::priority;
  const PriorityMask paused = uses_pfc ? policy.lossless_priorities() : PriorityMask{0};
  if (!uses_pfc && !present.has_link_pauses)
    plan.gaps.emplace_back("802.3x pauses are not set; turn them on with `ethtool -A`");
  if (present.settings.contains(kPfcEnabled)) {
    for (Priority priority = 0; priority < kPriorities; ++priority)
      plan.settings[kPfcEnabled].push_back(paused >> priority & 1);
  } else if (paused != 0) {
    plan.gaps.emplace_back("the driver has no PFC, so no class is lossless here");
  }

  for (const TrafficClass& traffic_class : policy.classes) {
    if (traffic_class.acts_on_acks()) {
      plan.notes.push_back(
          fmt::format("class '{}': cc {}, which only the simulator and the lab run",
                      traffic_class.name, traffic_class.cc_name()));
    }
    if (!traffic_class.is_for_roce()) continue;
    plan.notes.push_back(fmt::format(
        "hardware RDMA is of class '{}' only if its application sets the traffic class {}, as "
        "NCCL_IB_TC does{}",
        traffic_class.name, traffic_class.dscp << 2 | (traffic_class.marks ? 2 : 0),
        traffic_class.has_cap() ? "; and the class's rates do not hold for it" : ""));
  }
  return plan;
}

}  // namespace weir::agent
