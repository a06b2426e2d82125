// Follows RoCE and its CNPs from NIC to NIC. Each link must keep their priority and their pauses.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "weir/formats/audit/switch_rules.h"
#include "weir/formats/fabric/audit/cause.h"

namespace weir::formats::fabric {

// What one end of a link does with a DSCP.
struct Passage {
  Placed<Priority> priority;
  std::optional<Priority> pause;  // its number in pause frames; nothing if it is lossy
};

struct PortPassages {
  std::vector<Passage> by_dscp;  // in the order of ClassPaths' own
  Placed<PriorityMask> pfc_enabled;
};

class ClassPaths {
 public:
  ClassPaths(const Fabric& fabric, std::span<const HostTraffic> traffic);

  // It keeps only what it needs, so that no two switches' settings are held at once.
  void add_switch(size_t device, const SwitchSettings& settings);
  // What no cause explains goes to `out`.
  void audit(Causes& causes, std::vector<Finding>& out) const;

 private:
  class Walk;

  const Fabric& fabric_;
  std::map<uint8_t, bool> is_roce_;  // or else of CNPs, by DSCP
  std::vector<std::map<std::string, PortPassages>> ports_;
};

}  // namespace weir::formats::fabric
