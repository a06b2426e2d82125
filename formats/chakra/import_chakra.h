#pragma once

#include <span>
#include <string>

#include "weir/formats/convert/conversion.h"

namespace weir::formats {

// Chakra execution traces as a workload of the kind `program`. Each argument is a trace, a folder
// of them, the prefix of their names, or a JSON file of process groups. Throws InputError, also for
// a flag that had no effect.
Draft import_chakra(std::span<const std::string> arguments, Flags flags = {});

}  // namespace weir::formats
