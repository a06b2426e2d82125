#include "weir/experiments/command_output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <fstream>

#include "weir/formats/run_folder.h"

namespace weir::experiments {
namespace {

// Enough for perftest's table of all sizes from one pair of hosts.
constexpr size_t kLinesInAll = 56;
constexpr size_t kLeastLines = 3;
constexpr size_t kLongestLine = 160;

std::deque<std::string> last_lines(const std::filesystem::path& file, size_t count) {
  std::deque<std::string> lines;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) {
    std::string& shown = lines.emplace_back();
    for (const char c : line.substr(0, kLongestLine))
      c == '\t' ? shown.append(8 - shown.size() % 8, ' ') : shown.append(1, c);
    if (lines.size() > count) lines.pop_front();
  }
  return lines;
}

}  // namespace

CommandOutput read_command_output(const Scenario& scenario, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& name : formats::command_output_files(scenario)) {
    if (std::error_code absent; std::filesystem::file_size(folder / name, absent) > 0 && !absent)
      files.push_back(name);
  }
  const size_t shown = std::min(files.size(), kLinesInAll / kLeastLines);
  CommandOutput output{{}, files.size() - shown};
  for (size_t i = 0; i < shown; ++i)
    output.tails.push_back(
        {files[i],
         fmt::to_string(fmt::join(last_lines(folder / files[i], kLinesInAll / shown), "\n"))});
  return output;
}

}  // namespace weir::experiments
