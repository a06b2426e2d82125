// Other tools' files as scenarios, policies or parts of them. docs/reference/import.md is the
// reference.
#pragma once

#include <span>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/convert/ledger.h"
#include "weir/formats/text/text.h"

namespace weir::formats {

using SourceFiles = std::span<const SourceFile>;

struct ImportFormat {
  std::string_view name;
  // It has one file or more. Throws InputError.
  void (*convert)(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out);
};

std::span<const ImportFormat> import_formats();

// Throws InputError, also for a flag that had no effect.
Draft import_files(std::string_view format, SourceFiles files, Flags flags = {});

}  // namespace weir::formats
