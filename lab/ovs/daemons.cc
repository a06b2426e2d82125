#include "weir/lab/ovs/daemons.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr size_t kLogTail = 600;

// Beside the programs, under whichever prefix OVS was installed.
fs::path schema_path() {
  const fs::path tool = fs::canonical(os::find_program("ovsdb-tool").value());
  return tool.parent_path().parent_path() / "share/openvswitch/vswitch.ovsschema";
}

}  // namespace

std::optional<std::string> ovs_obstacle() {
  for (const std::string_view program : {"ovsdb-tool", "ovsdb-server", "ovs-vswitchd"}) {
    if (!os::find_program(program)) {
      return fmt::format("{} was not found; install the package openvswitch-switch", program);
    }
  }
  if (!fs::exists(schema_path())) {
    return schema_path().string() + " is missing; install the package openvswitch-switch";
  }
  if (!os::Fd(::open("/dev/net/tun", O_RDWR | O_CLOEXEC))) {
    return "/dev/net/tun cannot be opened; load the tun module, or give the container that device";
  }
  return std::nullopt;
}

OvsDaemons::OvsDaemons(fs::path folder, const NetworkNamespace& home)
    : folder_(std::move(folder)),
      home_(home),
      log_(os::check(
          ::open((folder_ / "ovs.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
          "create OVS's log")) {
  const std::string database = folder_ / "conf.db";
  const std::string socket = folder_ / "db.sock";
  if (os::Process(command("ovsdb-tool", {"create", database, schema_path()}))
          .wait(os::Deadline(), "ovsdb-tool to create the database") != 0) {
    throw RunError("ovsdb-tool could not create the database: " + log_tail());
  }
  // The control sockets have the names under which ovs-appctl looks for them.
  const auto start = [&](std::optional<os::Process>& daemon, std::string_view program,
                         std::vector<std::string> arguments) {
    arguments.insert(arguments.end(),
                     {"--pidfile", "--no-chdir", "-vconsole:warn", "-vsyslog:off"});
    daemon.emplace(command(program, std::move(arguments)));
    return fs::path(folder_ / fmt::format("{}.{}.ctl", program, daemon->pid()));
  };
  const auto await = [&](const fs::path& path) {
    os::Deadline().wait_until(
        [&] {
          check_running();
          return fs::exists(path);
        },
        "Open vSwitch to start");
  };
  // ovs-vswitchd backs off for a second if its first try finds no server.
  await(start(database_, "ovsdb-server", {database, "--remote=punix:" + socket}));
  os::Stream::connect(socket, "ovsdb-server");
  const fs::path control = start(switch_, "ovs-vswitchd", {"unix:" + socket, "--disable-system"});
  await(control);
  switch_control_.emplace(os::Stream::connect(control, "ovs-vswitchd"));
}

std::map<std::string, std::string> OvsDaemons::environment() const {
  return {{"OVS_RUNDIR", folder_},
          {"OVS_LOGDIR", folder_},
          {"OVS_DBDIR", folder_},
          {"OVS_SYSCONFDIR", folder_}};
}

os::Command OvsDaemons::command(std::string_view program,
                                std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), os::find_program(program).value());
  return {.arguments = std::move(arguments),
          .environment = environment(),
          .network_namespace = home_.fd(),
          .output = log_.get(),
          .errors = log_.get()};
}

std::string OvsDaemons::log_tail() const {
  const std::string log = os::read_file(folder_ / "ovs.log", 1_GB);
  return log.substr(log.size() - std::min(log.size(), kLogTail));
}

void OvsDaemons::check_running() const {
  const auto check = [&](const std::optional<os::Process>& daemon, std::string_view name) {
    if (const std::optional<int> status = daemon ? daemon->exit_status() : std::nullopt) {
      const std::string log = log_tail();
      throw RunError(fmt::format("{} ended with status {}{}{}", name, *status,
                                 log.empty() ? "" : "; its log ends:\n", log));
    }
  };
  check(switch_, "ovs-vswitchd");
  // Without its database ovs-vswitchd stops serving the userspace datapath.
  check(database_, "ovsdb-server");
}

void OvsDaemons::drop_cached_flows() {
  switch_control_->call("revalidator/purge", sdn::Json::array());
}

std::string OvsDaemons::version() {
  // "ovs-vswitchd (Open vSwitch) 3.1.0"
  std::string text = switch_control_->call("version", sdn::Json::array());
  text = text.substr(0, text.find('\n'));
  return text.substr(text.rfind(' ') + 1);
}

}  // namespace weir::lab
