// Rows that SONiC will not apply as they are written.
#pragma once

#include "weir/formats/audit/finding.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/sonic/config_db.h"

namespace weir::formats {

// Fields that are unknown, or that two rows disagree on. It comes after read_switch().
void check_sonic_fields(sonic::ConfigDb& config, Findings& out);
void check_sonic_references(sonic::ConfigDb& config, Findings& out, Draft& notes);

}  // namespace weir::formats
