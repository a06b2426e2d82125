#include "weir/lab/ovs/daemons.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/files.h"
#include "weir/sdn-controller/drivers/ovs/ovsdb.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr const char* kDatabaseFile = "conf.db";
constexpr const char* kOvsPackage = "openvswitch-switch";

// Beside the programs, under whichever prefix OVS was installed.
fs::path schema_path() {
  const fs::path tool = fs::canonical(os::need_program("ovsdb-tool", kOvsPackage));
  return tool.parent_path().parent_path() / "share/openvswitch/vswitch.ovsschema";
}

}  // namespace

void require_ovs() {
  for (const char* program : {"ovsdb-tool", "ovsdb-server", "ovs-vswitchd", "ovs-vsctl"})
    os::need_program(program, kOvsPackage);
  if (!fs::exists(schema_path())) {
    throw MissingFeature(
        fmt::format("{} is missing; install the package {}", schema_path().string(), kOvsPackage));
  }
}

OvsDaemons::OvsDaemons(fs::path folder, const NetworkNamespace& home)
    : folder_(std::move(folder)),
      home_(home),
      log_(os::check(
          ::open((folder_ / "ovs.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
          "create OVS's log")) {
  if (os::Process(command("ovsdb-tool", {"create", folder_ / kDatabaseFile, schema_path()}))
          .wait(os::Deadline(), "ovsdb-tool to create the database") != 0) {
    throw RunError("ovsdb-tool could not create the database: " + log_tail());
  }
  // ovs-vswitchd backs off for a second if its first try finds no server.
  start_database();
  const fs::path relayed = folder_ / "relay.sock";
  relay_.emplace(relayed, folder_ / sdn::Ovsdb::kSocket);
  switch_control_.emplace(os::Stream::connect(
      start(switch_, "ovs-vswitchd", {"unix:" + relayed.string(), "--disable-system"}),
      "ovs-vswitchd"));
}

fs::path OvsDaemons::start(std::optional<os::Process>& daemon, std::string_view program,
                           std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--pidfile", "--no-chdir", "-vconsole:warn", "-vsyslog:off"});
  daemon.emplace(command(program, std::move(arguments)));
  // It has the name under which ovs-appctl looks for it.
  fs::path control = folder_ / fmt::format("{}.{}.ctl", program, daemon->pid());
  os::Deadline().wait_until(
      [&] {
        check(daemon, program);
        return fs::exists(control);
      },
      "Open vSwitch to start");
  return control;
}

void OvsDaemons::start_database() {
  const fs::path socket = folder_ / sdn::Ovsdb::kSocket;
  start(database_, "ovsdb-server", {folder_ / kDatabaseFile, "--remote=punix:" + socket.string()});
  os::Stream::connect(socket, "ovsdb-server");
}

void OvsDaemons::restart_database() {
  start_database();
  configure(
      {"set", "Open_vSwitch", ".", fmt::format("external_ids:restarts={}", ++database_restarts_)});
}

void OvsDaemons::configure(std::vector<std::string> arguments) {
  if (os::Process(command("ovs-vsctl", std::move(arguments)))
          .wait(os::Deadline(2 * os::kDefaultTimeout),
                "ovs-vswitchd to take a change from its database") != 0) {
    throw RunError("ovsdb-server takes no changes: " + log_tail());
  }
}

std::map<std::string, std::string> OvsDaemons::environment() const {
  return {{"OVS_RUNDIR", folder_},
          {"OVS_LOGDIR", folder_},
          {"OVS_DBDIR", folder_},
          {"OVS_SYSCONFDIR", folder_}};
}

os::Command OvsDaemons::command(std::string_view program,
                                std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), os::need_program(program, kOvsPackage));
  std::map<std::string, std::string> variables = environment();
  // Or its AF_XDP ports would pin programs under the machine's /sys/fs/bpf.
  variables["LIBXDP_SKIP_DISPATCHER"] = "1";
  return {.arguments = std::move(arguments),
          .environment = std::move(variables),
          .network_namespace = home_.fd(),
          .output = log_.get(),
          .errors = log_.get()};
}

std::string OvsDaemons::log_tail() const { return os::tail_of(folder_ / "ovs.log"); }

void OvsDaemons::check(const std::optional<os::Process>& daemon, std::string_view name) const {
  if (const std::optional<int> status = daemon ? daemon->exit_status() : std::nullopt) {
    const std::string log = log_tail();
    throw RunError(fmt::format("{} ended with status {}{}{}", name, *status,
                               log.empty() ? "" : "; its log ends:\n", log));
  }
}

void OvsDaemons::drop_cached_flows() { switch_control_->call("revalidator/purge", Json::array()); }

std::string OvsDaemons::version() {
  // "ovs-vswitchd (Open vSwitch) 3.1.0"
  std::string text = switch_control_->call("version", Json::array());
  text = text.substr(0, text.find('\n'));
  return text.substr(text.rfind(' ') + 1);
}

}  // namespace weir::lab
