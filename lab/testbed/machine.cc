#include "weir/lab/testbed/machine.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include "weir/agent/host_programs.h"
#include "weir/agent/net/htb.h"
#include "weir/agent/net/qdiscs.h"
#include "weir/core/error.h"
#include "weir/lab/hosts/containers.h"
#include "weir/lab/net/lane_sockets.h"
#include "weir/lab/net/links.h"
#include "weir/lab/ovs/trunk.h"
#include "weir/lab/state/lab_folder.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace {

// A namespace with a veth pair in it, which the calling thread is inside.
struct TrialLink {
  explicit TrialLink(uint32_t mtu = 1500) {
    create_veth("near", {"far", mac_address(0), home}, mtu);
    near = bring_up("near");
    bring_up("far");
  }
  NetworkNamespace home;
  NetworkNamespace::Visit visit{home};
  int near = 0;
};

LabFolder trial_folder() { return {fmt::format("trial-{}", ::getpid()), false}; }

void try_root() {
  if (::geteuid() != 0)
    throw MissingFeature(
        "it needs root, to load eBPF programs and create network namespaces; run it with sudo");
}

void try_state_folder() {
  std::filesystem::path folder = state_folder();
  if (folder.string().find(',') != std::string::npos)
    throw RunError("OVS takes the comma in " + folder.string() + " for a separator");
  for (std::error_code absent;
       !std::filesystem::exists(folder, absent) && folder.has_relative_path();)
    folder = folder.parent_path();
  os::check(::access((folder / ".").c_str(), W_OK), "write to " + state_folder().string());
}

void try_programs() {
  const TrialLink link;
  agent::HostPrograms(Policy{}, {.line_rate = LinkSpec{}.rate}).attach(link.near);
}

void try_fq() {
  const TrialLink link;
  agent::add_fq(agent::find_link("near").value(), agent::Qdiscs::of(link.near));
}

void try_hosts(Runtime runtime) {
  const NetworkNamespace network;
  const LabFolder folder = trial_folder();
  const Containers started(folder.path(), {.runtime = runtime}, {{"trial", network.path()}}, "");
}

void try_af_xdp(size_t largest_frame) {
  const TrialLink link(static_cast<uint32_t>(largest_frame));
  const LaneSockets ends(EngineIo::af_xdp, largest_frame);
  const std::unique_ptr<FrameSocket> near = ends.open({"near", largest_frame, 1, "a trial socket"});
  const std::unique_ptr<FrameSocket> far = ends.open({"far", largest_frame, 1, "a trial socket"});
  near->send_one(FrameBytes(largest_frame));
  IncomingFrame frame;
  if (far->receive({&frame, 1}) == 0)
    os::Deadline(std::chrono::seconds(1)).wait(far->fd(), POLLIN, "a frame to pass");
}

void try_ovs_af_xdp() {
  const NetworkNamespace home;
  const LabFolder folder = trial_folder();
  const OvsDaemons ovs(folder.path(), home);
  const NetworkNamespace::Visit visit(home);
  OvsRows rows;
  rows.add_bridge("trial", Json::array({rows.add_device(
                               {OvsDevice::Type::af_xdp, "near", kLargestOvsXdpFrame, home}, 1)}));
  rows.commit(ovs);
}

struct Trial {
  const char* feature;
  const char* needed_for;  // null: any lab
  void (*run)();
  const char* remedy = nullptr;  // for an error that has none
};

const std::array kTrials{
    Trial{"root", nullptr, try_root},
    Trial{"a folder for labs", nullptr, try_state_folder, "set WEIR_STATE_DIR to another folder"},
    Trial{"Open vSwitch", nullptr, require_ovs},
    Trial{"tap devices", nullptr,
          [] {
            const os::Fd device(
                os::check(::open("/dev/net/tun", O_RDWR | O_CLOEXEC), "open /dev/net/tun"));
          },
          "load the tun module, or give the container that device"},
    Trial{
        "namespaces and veth", nullptr, [] { const TrialLink link; },
        "it needs a kernel with network namespaces and veth, and in a container, a privileged one"},
    Trial{"eBPF on tc", nullptr, try_programs, "the kernel needs CONFIG_NET_CLS_BPF"},
    Trial{"HTB", "the wall clock", [] { agent::add_htb(TrialLink().near); }},
    Trial{"fq", "the agent's best pacing", try_fq},
    Trial{"runc", "hosts as containers", [] { try_hosts(Runtime::runc); }},
    Trial{"unshare", "hosts without runc", [] { try_hosts(Runtime::namespaces); }},
    Trial{"AF_XDP", "--engine-io af-xdp", [] { try_af_xdp(2200); }, "use --engine-io socket"},
    Trial{"AF_XDP, large frames", "the same at an mtu of 4096", [] { try_af_xdp(4200); },
          "use Linux 6.9 or later, or an mtu of 2048"},
    Trial{"AF_XDP in OVS", "--ovs-ports af-xdp", try_ovs_af_xdp,
          "use an Open vSwitch that was built with --enable-afxdp"},
};

std::optional<std::string> obstacle_to(const Trial& trial) {
  try {
    trial.run();
    return std::nullopt;
  } catch (const MissingFeature& error) {
    return error.what();
  } catch (const std::exception& error) {
    return trial.remedy == nullptr ? error.what()
                                   : fmt::format("{}; {}", error.what(), trial.remedy);
  }
}

}  // namespace

std::vector<Finding> probe_features() {
  std::vector<Finding> findings;
  for (const Trial& trial : kTrials) {
    const bool can_try = findings.empty() || !findings[0].obstacle || trial.run == require_ovs;
    findings.push_back({trial.feature, trial.needed_for == nullptr ? "any lab" : trial.needed_for,
                        trial.needed_for == nullptr, can_try ? obstacle_to(trial) : ""});
  }
  return findings;
}

EngineIo fastest_engine_io(const Scenario& scenario) try {
  try_af_xdp(Trunk::largest_frame(scenario));
  return EngineIo::af_xdp;
} catch (const Error&) {
  return EngineIo::socket;
}

std::optional<std::string> machine_obstacle() {
  for (const Trial& trial : kTrials) {
    if (trial.needed_for != nullptr) continue;
    if (std::optional<std::string> obstacle = obstacle_to(trial)) return obstacle;
  }
  return std::nullopt;
}

}  // namespace weir::lab
