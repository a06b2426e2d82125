#pragma once

#include <filesystem>
#include <vector>

#include "weir/verbs/device/adapter.h"

namespace weir::lab {

// What a kernel would show of one host's RDMA devices in /sys/class/infiniband and /dev/infiniband.
class DeviceFiles {
 public:
  // They are kept in `folder`, and shown in the mount namespace of `process`, with the library.
  DeviceFiles(std::filesystem::path folder, const std::vector<verbs::Device>& devices,
              pid_t process);

  // Rewrites the counters that have changed.
  void show(const std::vector<verbs::Device>& devices);

 private:
  std::filesystem::path port_folder(size_t device) const;

  std::filesystem::path folder_;
  std::vector<verbs::HardwareCounters> shown_;
};

}  // namespace weir::lab
