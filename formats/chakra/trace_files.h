#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::formats::chakra {

struct TraceFiles {
  std::map<uint32_t, std::filesystem::path> by_rank;
  std::optional<std::filesystem::path> groups;     // the JSON file that was named
  std::vector<std::filesystem::path> json_beside;  // in a folder that was named, or under a prefix
};

// Each argument is a trace, a folder of them, the prefix of their names, or a JSON file. A trace's
// rank is the last number in its name. Throws InputError.
TraceFiles find_trace_files(std::span<const std::string> arguments);

}  // namespace weir::formats::chakra
