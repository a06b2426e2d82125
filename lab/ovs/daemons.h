#pragma once

#include <filesystem>
#include <optional>

#include "weir/lab/net/namespace.h"
#include "weir/os/process.h"
#include "weir/sdn-controller/ovs/json_rpc.h"

namespace weir::lab {

// Why Open vSwitch cannot be started here, and the remedy; nothing if it can.
std::optional<std::string> ovs_obstacle();

// A private ovsdb-server and ovs-vswitchd, with the userspace datapath. They keep everything in
// `folder` and in their namespace, so a system OVS on the same machine is never touched.
class OvsDaemons {
 public:
  OvsDaemons(std::filesystem::path folder, const NetworkNamespace& home);

  // What points OVS's own tools at these daemons.
  std::map<std::string, std::string> environment() const;
  // Throws RunError, with the end of its log, if either has ended.
  void check_running() const;
  // A flow-mod acts on cached traffic only once the cache is revalidated, some milliseconds later.
  // This makes it act on the very next frame.
  void drop_cached_flows();
  std::string version();

 private:
  os::Command command(std::string_view program, std::vector<std::string> arguments) const;
  std::string log_tail() const;

  std::filesystem::path folder_;
  const NetworkNamespace& home_;
  os::Fd log_;
  std::optional<os::Process> database_;
  std::optional<os::Process> switch_;
  std::optional<sdn::JsonRpc> switch_control_;
};

}  // namespace weir::lab
