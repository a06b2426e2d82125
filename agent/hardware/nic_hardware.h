// What a NIC does by itself. Hardware RDMA passes no tc program, so only this reaches it.
#pragma once

#include <filesystem>

#include "weir/agent/hardware/link_guard.h"
#include "weir/agent/hardware/settings.h"
#include "weir/core/config/policy.h"

namespace weir::agent {

HardwarePlan plan_hardware(const Policy& policy, const std::string& device,
                           const std::filesystem::path& sysfs);
// The present values of those settings, where they can be read.
NicSettings read_hardware(const std::string& device, const NicSettings& like);
// It goes on after a refusal, and returns them all.
std::vector<std::string> write_hardware(const Clearance& cleared);

// A sentence for each setting that differs.
std::vector<std::string> find_drift(const NicSettings& wanted, const NicSettings& present);
// Shell commands that would do as write_hardware() does.
std::vector<std::string> hardware_commands(const std::string& device, const NicSettings& settings);

}  // namespace weir::agent
