// A recording's requests and frames as text, a line for each. docs/reference/verbs.md has the
// format.
#pragma once

#include <string>

#include "weir/core/scenario/scenario.h"
#include "weir/core/workload/recording.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

// After its connections.
void read_requests(const Field& field, const Topology& topology, Recording& recording);
// After its requests.
void read_frames(const Field& field, const Scenario& scenario, Recording& recording);

std::string requests_text(const Recording& recording);
std::string frames_text(const Recording& recording, const Topology& topology);

}  // namespace weir::formats
