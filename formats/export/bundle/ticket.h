#pragma once

#include <string>

#include "weir/formats/export/bundle/rollout.h"

namespace weir::formats::bundle {

struct Ticket {
  std::string headline;  // one or two sentences
  std::string markdown;
};

Ticket write_ticket(const fabric::Fabric& fabric, const FabricChange& change,
                    const std::vector<Step>& steps, const AuditOfChange& audit, const Draft& notes);

}  // namespace weir::formats::bundle
