#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace weir::agent {

// The hw_counters of an interface's RDMA device, summed over its ports. Empty if it has none.
std::map<std::string, uint64_t> read_rdma_counters(const std::filesystem::path& sysfs,
                                                   const std::string& device);

}  // namespace weir::agent
