// One change for a whole fabric, as the files of a folder. docs/reference/export.md is the
// reference.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/fabric/fabric_files.h"
#include "weir/os/output.h"

namespace weir::formats::bundle {

inline constexpr std::string_view kSummaryFile = "summary.md";

struct Bundle {
  std::string headline;
  std::map<std::string, std::string> files;  // by name
};

// Throws InputError.
Bundle make_bundle(const Document& policy, fabric::FabricFiles present, Flags& flags, Draft& notes);
// All the files appear, or none. Those of an earlier bundle are kept, for their rollbacks.
void write_bundle(const Bundle& bundle, const std::filesystem::path& folder, os::Force force);

}  // namespace weir::formats::bundle
