// What `weir check` finds in files that are valid. docs/audit.md is the reference.
#pragma once

#include "weir/formats/audit/finding.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/sonic/config_db.h"

namespace weir::formats {

// `notes` gets what was assumed, and what could not be checked. These throw InputError.
void audit_document(const Document& document, Flags& flags, Findings& out, Draft& notes);
// `hosts` are the policies, if any, that the switch's hosts run. Returns its number of ports.
size_t audit_sonic(sonic::ConfigDb& config, std::span<const Document> hosts, Flags& flags,
                   Findings& out, Draft& notes);

}  // namespace weir::formats
