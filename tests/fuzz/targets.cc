#include "fuzz/targets.h"

#include <boost/algorithm/string.hpp>
#include <set>

#include "weir/core/error.h"
#include "weir/os/files.h"

namespace weir::fuzz {

bool Target::accepts(std::string_view input) const try {
  read(name, input);
  return true;
} catch (const Error&) {
  return false;
}

std::vector<Target> all_targets() {
  std::vector<Target> targets = file_targets();
  targets.push_back(chakra_target());
  targets.push_back(verbs_target());
  for (const Target& target : message_targets()) targets.push_back(target);
  for (const Target& target : counter_targets()) targets.push_back(target);
  return targets;
}

Inputs parts_of(std::string_view input) {
  Inputs parts;
  boost::split(parts, input, [](char c) { return c == '\0'; });
  return parts;
}

Inputs files_in(const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::directory_iterator entries(fs::path(WEIR_SOURCE_DIR) / folder);
  Inputs texts;
  for (const fs::path& file : std::set<fs::path>(begin(entries), end(entries))) {
    if (file.extension() != ".md") texts.push_back(os::read_file(file, 1_MB));
  }
  return texts;
}

}  // namespace weir::fuzz
