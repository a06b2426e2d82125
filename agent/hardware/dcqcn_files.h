// DCQCN's parameters, in the files that NVIDIA's drivers have for them.
#pragma once

#include <filesystem>
#include <optional>

#include "weir/agent/hardware/settings.h"
#include "weir/core/config/policy.h"

namespace weir::agent {

// Adds to `plan`. Each setting's name is its file's absolute path. False if the NIC has no such
// files.
bool plan_dcqcn(const Policy& policy, const std::filesystem::path& sysfs, const std::string& device,
                HardwarePlan& plan);

inline bool is_file_setting(const std::string& name) { return name.starts_with('/'); }
std::optional<int64_t> read_file_setting(const std::filesystem::path& file);
void write_file_setting(const std::filesystem::path& file, int64_t value);

}  // namespace weir::agent
