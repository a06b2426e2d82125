// A class's `cc`, and the keys beside it that belong to one rate control. DCQCN's are read with the
// rest of the class.
#pragma once

#include "weir/core/scenario/scenario.h"
#include "weir/formats/keys/setting.h"

namespace weir::formats {

// `fastest` is of the links.
void read_rate_control(const Setting& section, const Setting& cc, Rate fastest, TrafficClass& out);
// Of a class against those before it and the fabric, if there is one.
void check_rate_control(const Setting& section, const TrafficClass& added, const Policy& policy,
                        const Topology* topology);
// Refuses what an agent cannot run, before any file that it names is read.
void refuse_lab_rate_controls(const Setting& policy);

}  // namespace weir::formats
