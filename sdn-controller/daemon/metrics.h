#pragma once

#include "weir/sdn-controller/daemon/controller.h"

namespace weir::sdn {

// In Prometheus's text format.
std::string metrics_text(const Controller& controller);

}  // namespace weir::sdn
