// All that takes a fabric to a policy.
#pragma once

#include <string>
#include <vector>

#include "weir/formats/export/sonic_patch.h"
#include "weir/formats/fabric/fabric.h"

namespace weir::formats::bundle {

struct FabricChange {
  std::vector<SwitchPatch> patches;  // by switch
  // On some link, a class gains PFC or moves to another priority; or it loses PFC.
  bool adds_pauses = false;
  bool removes_pauses = false;
  uint8_t present_roce_dscp = kUsualRoceDscp;  // as far as the switches tell
};

// Each port in use gets what the policy says of it, and the rest follow their switch's typical
// port. Throws InputError.
FabricChange plan_change(const Document& policy, fabric::Fabric& fabric, Flags& flags,
                         Draft& notes);

// What `weir check` finds before the change and after it.
struct AuditOfChange {
  std::vector<Finding> mended;
  std::vector<Finding> added;
  std::vector<Finding> remaining;
};
AuditOfChange audit_change(const Document& policy, fabric::Fabric& fabric,
                           const FabricChange& change, const std::vector<Cable>& cables,
                           Flags& flags);

}  // namespace weir::formats::bundle
