// What no section shows alone.
#pragma once

#include "weir/core/scenario/scenario.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

// Refuses a switch buffer that is too small for the link's flow control.
void check_buffer(const Field& buffer, const Scenario& scenario);

// Each adds a warning for settings that are allowed, but cannot do what was meant.
void warn_of_idle_marking(Scenario& scenario);
// These two come after the workloads and faults, if there are any.
void warn_of_unreachable_classes(Scenario& scenario);
void warn_of_idle_faults(Scenario& scenario);

}  // namespace weir::formats
