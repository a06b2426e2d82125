#include "weir/lab/sonic/host_agent.h"

#include <fmt/format.h>

#include "weir/agent/hardware/dcqcn_files.h"
#include "weir/lab/net/links.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace {

constexpr const char* kAgentsNic = "eth0";
constexpr const char* kReactionPoint = "class/net/eth0/ecn/roce_rp";
constexpr const char* kCnpCounter =
    "class/net/eth0/device/infiniband/mlx5_0/ports/1/hw_counters/rp_cnp_handled";
constexpr std::array kTunedFiles{"rpg_ai_rate", "rpg_hai_rate", "rpg_time_reset", "dce_tcp_g",
                                 "dce_tcp_rtt"};

}  // namespace

HostAgent::HostAgent(const std::filesystem::path& lab_folder, const std::string& host)
    : sysfs_(std::filesystem::absolute(lab_folder / (host + ".sys"))),
      process_("the agent of " + host, prepare(lab_folder, host), lab_folder / (host + ".agent")) {}

os::Command HostAgent::prepare(const std::filesystem::path& lab_folder, const std::string& host) {
  const std::filesystem::path pins = sysfs_ / "fs/bpf";
  for (const auto& folder : {pins, sysfs_ / kReactionPoint, (sysfs_ / kCnpCounter).parent_path()})
    std::filesystem::create_directories(folder);
  for (const char* name : kTunedFiles) os::write_file(sysfs_ / kReactionPoint / name, "0\n");
  count_cnps(0);
  {
    const NetworkNamespace::Visit visit(network_);
    create_veth(kAgentsNic, {"peer", mac_address(kNoPort), network_}, 1500);
  }
  // Its pins are in a mount of its own, and so go with it.
  return {.arguments = {os::need_program("unshare", "util-linux"),
                        "--mount",
                        "/bin/sh",
                        "-c",
                        R"(mount -t bpf bpf "$0" && exec "$@")",
                        pins,
                        os::own_program("bin/weir"),
                        "agent",
                        "run",
                        "--policy",
                        lab_folder / kHostPolicyFile,
                        "--dev",
                        kAgentsNic,
                        "--sysfs",
                        sysfs_,
                        "--pins",
                        pins / "weir",
                        "--state",
                        lab_folder / (host + ".d"),
                        "--flows",
                        "8",
                        "--queue-pairs",
                        "1",
                        "--listen",
                        "unix:" + (lab_folder / (host + ".agent")).string()},
          .network_namespace = network_.fd()};
}

std::optional<DcqcnTuning> HostAgent::tuning(const Policy& policy) const {
  agent::HardwarePlan of_policy;
  agent::plan_dcqcn(policy, sysfs_, kAgentsNic, of_policy);
  std::array<int64_t, kTunedFiles.size()> values{};
  bool is_own = true;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::filesystem::path file = sysfs_ / kReactionPoint / kTunedFiles[i];
    values[i] = agent::read_file_setting(file).value_or(0);
    if (values[i] < 1 || values[i] > 131'071) return std::nullopt;
    is_own &= of_policy.settings[file] == std::vector{values[i]};
  }
  if (is_own || values[3] >= 1024) return std::nullopt;
  return DcqcnTuning{1_Mbps * values[0], 1_Mbps * values[1], 1_us * values[2],
                     1 - static_cast<double>(values[3]) / 1024, 1_us * values[4]};
}

void HostAgent::count_cnps(uint64_t more) {
  cnps_ += static_cast<uint32_t>(more);
  os::replace_file(sysfs_ / kCnpCounter, fmt::format("{}\n", cnps_));
}

}  // namespace weir::lab
