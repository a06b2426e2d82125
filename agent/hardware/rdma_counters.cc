#include "weir/agent/hardware/rdma_counters.h"

#include <fstream>
#include <vector>
#include "weir/os/files.h"

namespace weir::agent {

std::map<std::string, uint64_t> read_rdma_counters(const std::filesystem::path& sysfs,
                                                   const std::string& device) {
  std::map<std::string, uint64_t> counters;
  for (const auto& rdma : os::entries_of(sysfs / "class/net" / device / "device/infiniband")) {
    for (const auto& port : os::entries_of(rdma / "ports")) {
      for (const auto& file : os::entries_of(port / "hw_counters")) {
        // `lifespan` is a setting.
        if (uint64_t value = 0; file.filename() != "lifespan" && std::ifstream(file) >> value)
          counters[file.filename()] += value;
      }
    }
  }
  return counters;
}

}  // namespace weir::agent
