// A cable's length, and the time that a signal takes along it.
#pragma once

#include "weir/core/units.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

// In metres, as in "40m". Returns its time one way.
Time read_cable(const Field& length);
Time time_of_cable(double metres);
double metres_of(Time one_way);

}  // namespace weir::formats
