// A recording as the keys of a workload. docs/reference/verbs.md has the format.
#pragma once

#include <string>

#include "weir/core/workload/recording.h"
#include "weir/formats/yaml/node.h"

namespace weir::formats {

// Makes a workload of commands into one of this recording.
void put_recording(const Recording& recording, const Topology& topology, Node& workload);

}  // namespace weir::formats
