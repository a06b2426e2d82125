#pragma once

#include "weir/json/json.h"

namespace weir::agent {

// What status_of() gives, for Prometheus.
std::string metrics_text(const Json& status);

}  // namespace weir::agent
