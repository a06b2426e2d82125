#pragma once

#include <string>

namespace weir::formats {

// The table of figures in Markdown, as docs/reference/results.md has it.
std::string figure_reference();

}  // namespace weir::formats
