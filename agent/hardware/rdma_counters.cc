#include "weir/agent/hardware/rdma_counters.h"

#include <fstream>
#include <vector>

namespace weir::agent {
namespace {

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code absent;
  for (std::filesystem::directory_iterator entry(folder, absent), end; entry != end;
       entry.increment(absent))
    entries.push_back(entry->path());
  return entries;
}

}  // namespace

std::map<std::string, uint64_t> read_rdma_counters(const std::filesystem::path& sysfs,
                                                   const std::string& device) {
  std::map<std::string, uint64_t> counters;
  for (const auto& rdma : entries_of(sysfs / "class/net" / device / "device/infiniband")) {
    for (const auto& port : entries_of(rdma / "ports")) {
      for (const auto& file : entries_of(port / "hw_counters")) {
        // `lifespan` is a setting.
        if (uint64_t value = 0; file.filename() != "lifespan" && std::ifstream(file) >> value)
          counters[file.filename()] += value;
      }
    }
  }
  return counters;
}

}  // namespace weir::agent
