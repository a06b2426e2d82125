#pragma once

#include "weir/cli/check/check_view.h"
#include "weir/formats/document.h"

namespace weir::cli {

// Adds to `checked` and `found`, which hold the scenario's own, what only its variants have. Throws
// InputError.
void check_variants(const formats::SourceFile& file, std::span<const std::string> overrides,
                    formats::Flags& flags, Checked& checked, formats::Findings& found);

}  // namespace weir::cli
