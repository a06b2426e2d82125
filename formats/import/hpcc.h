#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weir::formats {

struct Imported {
  std::string yaml;
  std::vector<std::string> ignored;  // each a key, and why
  std::vector<std::string> assumed;
};

// A scenario from the HPCC simulator's config.txt, and the topology and flow files that it names.
// It sets ordinary options so that the model behaves as that simulator does. Throws InputError.
Imported import_hpcc(const std::filesystem::path& config);

}  // namespace weir::formats
