// What `weir check` finds in a fabric. docs/reference/audit.md is the reference.
#pragma once

#include <span>
#include <vector>

#include "weir/formats/document.h"
#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

struct FabricAudit {
  std::vector<Finding> findings;    // one for each cause, the worst first
  std::vector<Draft> notes;         // by switch
  std::vector<std::string> errors;  // by switch: why it could not be read, or else empty
};

// `hosts` are the policies, if any, that the hosts run.
FabricAudit audit_fabric(Fabric& fabric, std::span<const Document> hosts, Flags& flags);

}  // namespace weir::formats::fabric
