#pragma once

#include "weir/sdn-controller/controller.h"

namespace weir::sdn {

// In Prometheus's text format.
std::string metrics_page(const Controller& controller);

}  // namespace weir::sdn
