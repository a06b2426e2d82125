#pragma once

#include "weir/lab/lab.h"
#include "weir/service/dispatcher.h"

namespace weir::lab {

// Those that the lab's console takes. The lab must outlive them.
service::Dispatcher calls_of(Lab& lab);

}  // namespace weir::lab
