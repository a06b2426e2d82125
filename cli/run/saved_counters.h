#pragma once

#include <fmt/format.h>

#include "weir/cli/common/command.h"
#include "weir/formats/dumps/saved_counters.h"

namespace weir::cli {

// For a command that takes these in place of a folder of results. Throws InputError if there are
// none: "FOLDER holds no " and then `if_folder`.
inline formats::dumps::SavedCounters read_counters(const Arguments& files,
                                                   std::string_view if_folder) {
  const std::vector<std::filesystem::path> paths(files.begin(), files.end());
  std::error_code absent;
  const bool exists = std::filesystem::exists(paths.front(), absent);
  const bool is_file = exists && !std::filesystem::is_directory(paths.front(), absent);
  if (paths.size() > 1 || exists || paths.front().has_extension()) {
    formats::dumps::SavedCounters saved = formats::dumps::read_saved_counters(paths);
    if (!saved.is_empty()) return saved;
  }
  throw InputError(fmt::format(
      "{} holds no {}", files.front(),
      is_file ? "counters; give a recording, a dump of COUNTERS_DB, the output of `show queue "
                "counters` or `show pfc counters`, a NIC's hw_counters, or a run's folder"
              : if_folder));
}

}  // namespace weir::cli
