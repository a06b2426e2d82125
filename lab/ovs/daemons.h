#pragma once

#include <filesystem>
#include <optional>

#include "weir/lab/net/namespace.h"
#include "weir/lab/ovs/database_relay.h"
#include "weir/os/process.h"
#include "weir/service/blocking_client.h"

namespace weir::lab {

// Throws MissingFeature if Open vSwitch is not installed.
void require_ovs();

// A private ovsdb-server and ovs-vswitchd, with the userspace datapath. They keep everything in
// `folder` and in their namespace, so a system OVS on the same machine is never touched.
class OvsDaemons {
 public:
  OvsDaemons(std::filesystem::path folder, const NetworkNamespace& home);

  // What points OVS's own tools at these daemons.
  std::map<std::string, std::string> environment() const;
  // Throws RunError, with the end of its log, if ovs-vswitchd has ended.
  void check_running() const { check(switch_, "ovs-vswitchd"); }
  // Frames are forwarded meanwhile.
  void stop_database() { database_.reset(); }
  // On the same data. Returns once ovs-vswitchd has found it.
  void restart_database();
  // Runs ovs-vsctl, which returns once ovs-vswitchd has acted on the change.
  void configure(std::vector<std::string> arguments);
  // A flow-mod acts on cached traffic only once the cache is revalidated, some milliseconds later.
  // This makes it act on the very next frame.
  void drop_cached_flows();
  std::string version();
  const std::filesystem::path& folder() const { return folder_; }
  pid_t switch_pid() const { return switch_->pid(); }

 private:
  os::Command command(std::string_view program, std::vector<std::string> arguments) const;
  std::string log_tail() const;
  void check(const std::optional<os::Process>& daemon, std::string_view name) const;
  // Returns its control socket, once that is there.
  std::filesystem::path start(std::optional<os::Process>& daemon, std::string_view program,
                              std::vector<std::string> arguments);
  void start_database();

  std::filesystem::path folder_;
  const NetworkNamespace& home_;
  os::Fd log_;
  std::optional<os::Process> database_;
  std::optional<DatabaseRelay> relay_;
  std::optional<os::Process> switch_;
  std::optional<service::BlockingClient> switch_control_;
  int database_restarts_ = 0;
};

}  // namespace weir::lab
