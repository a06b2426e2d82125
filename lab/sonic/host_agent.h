#pragma once

#include "weir/core/config/dcqcn_tuning.h"
#include "weir/lab/net/namespace.h"
#include "weir/lab/sonic/kept_process.h"

namespace weir::lab {

// `weir agent run` for a lab's host, as on a server with hardware RDMA: its eBPF programs see none
// of the RoCE, and it reaches the NIC only through the driver's files. The lab plays the firmware
// behind those.
class HostAgent : Immovable {
 public:
  HostAgent(const std::filesystem::path& lab_folder, const std::string& host);

  KeptProcess& process() { return process_; }
  // What the files now hold. Nothing if that is what the agent writes for the policy itself.
  std::optional<DcqcnTuning> tuning(const Policy& policy) const;
  void count_cnps(uint64_t more);

 private:
  os::Command prepare(const std::filesystem::path& lab_folder, const std::string& host);

  std::filesystem::path sysfs_;
  NetworkNamespace network_;
  uint32_t cnps_ = 0;
  KeptProcess process_;
};

// In the lab's folder, for its hosts' agents.
inline constexpr const char* kHostPolicyFile = "host-policy.yaml";

}  // namespace weir::lab
