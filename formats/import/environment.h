#pragma once

#include <string>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/text/text.h"

namespace weir::formats {

// The text with $NAME, ${NAME} and ${NAME:-default} and its like replaced, as containerlab does
// before it parses a file. A variable that is not set and has no default stays as it is written.
std::string expand_variables(const SourceFile& file, Draft& notes);

}  // namespace weir::formats
