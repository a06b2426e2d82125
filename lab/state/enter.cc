#include "weir/lab/state/enter.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "weir/core/error.h"
#include "weir/lab/hosts/containers.h"
#include "weir/lab/hosts/oci_bundle.h"
#include "weir/lab/state/verbs_library.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

// The command is the user's to end; this only keeps the wait from being endless.
constexpr std::chrono::days kCommandTimeout{30};
constexpr int kCannotExecute = 127;

// The caller's folder, if a container sees it.
fs::path folder_in_container(const Json& status) {
  std::error_code gone;
  fs::path own = fs::current_path(gone);
  for (const Json& shared : status.at("shared")) {
    if ((own / "").string().starts_with((shared.get<fs::path>() / "").string())) return own;
  }
  const fs::path below_root = own.relative_path();
  return status.at("root") == "/" && !below_root.empty() &&
                 !is_private_to_container(*below_root.begin())
             ? own
             : "/";
}

// A signal to this process is passed on to `heir`, which then has a while to end.
int await_command(const std::function<std::optional<int>()>& exit_status,
                  const std::function<pid_t()>& heir) {
  std::optional<int> status;
  const auto has_ended = [&] { return (status = exit_status()).has_value(); };
  try {
    for (os::Deadline deadline(kCommandTimeout); !has_ended(); ::poll(nullptr, 0, 10))
      deadline.check("the command");
    os::throw_if_interrupted();  // which may be why it ended
    return *status;
  } catch (const os::Interrupted& interrupted) {
    os::clear_interrupt();
    if (has_ended()) throw;
    ::kill(heir(), interrupted.signal);
    os::Deadline().wait_until(has_ended, "the command to heed the signal");
    throw;
  }
}

std::optional<pid_t> child_of(pid_t parent) {
  const std::string wanted = fmt::format("PPid:\t{}", parent);
  std::error_code gone;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", gone)) {
    std::ifstream status(process.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line == wanted) return std::stoi(process.path().filename());
    }
  }
  return std::nullopt;
}

// nsenter forks to enter a PID namespace, and passes no signal on.
int run_by_helper(os::Command command, bool forks) {
  command.shares_terminal = true;
  command.input = STDIN_FILENO;
  const os::Process helper(command);
  const auto heir = [&] {
    return forks ? child_of(helper.pid()).value_or(helper.pid()) : helper.pid();
  };
  return await_command([&] { return helper.exit_status(); }, heir);
}

// In the foreground runc would copy the streams through pipes, and wait for whatever the command
// leaves running to close those. Detached, it hands over ours, and we adopt the command.
int run_detached(std::vector<std::string> arguments, const fs::path& pid_file) {
  os::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the command");
  if (os::Process(
          {.arguments = std::move(arguments), .shares_terminal = true, .input = STDIN_FILENO})
          .await_exit(3 * os::kDefaultTimeout) != 0) {
    return kCannotExecute;
  }
  // Nothing here heeds a signal, since the command is running by now and has to be told of it.
  pid_t pid = 0;
  if (!(std::ifstream(pid_file) >> pid) || pid <= 1)
    throw RunError("runc did not say which process it started");
  fs::remove(pid_file);
  std::optional<int> ended;
  const auto exit_status = [&] {
    if (int status = 0;
        !ended && os::check(::waitpid(pid, &status, WNOHANG), "look at the command") == pid) {
      ended = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return ended;
  };
  // runc has made it the leader of a process group.
  return await_command(exit_status, [&] { return -pid; });
}

int run_in_container(const LabEntry& lab, const Json& status, const std::string& id,
                     EnterRequest request) {
  const fs::path pid_file = lab.folder / fmt::format("exec.{}", ::getpid());
  std::vector<std::string> arguments = runc_for(lab.folder);
  // With a log elsewhere, it prints its errors plainly.
  arguments.insert(arguments.end(),
                   {"--log", "/dev/null", "exec", "--cwd", folder_in_container(status)});
  if (request.on_terminal) {
    arguments.emplace_back("--tty");
  } else {
    arguments.insert(arguments.end(), {"--detach", "--pid-file", pid_file});
  }
  for (const std::string name : {"TERM", "LANG", "PATH"}) {
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && (name != "PATH" || status.at("root") == "/"))
      request.environment.emplace(name, value);
  }
  request.environment.merge(verbs_variables(status.at("root") == "/"));
  for (const auto& [name, value] : request.environment)
    arguments.insert(arguments.end(), {"--env", fmt::format("{}={}", name, value)});
  arguments.push_back(id);
  arguments.insert(arguments.end(), request.command.begin(), request.command.end());
  return request.on_terminal ? run_by_helper({.arguments = arguments}, false)
                             : run_detached(arguments, pid_file);
}

// `holder` is the process that has the host's other namespaces, if it is to enter those.
int run_in_namespaces(const LabEntry& lab, const std::string& holder, const EnterRequest& request) {
  std::vector<std::string> arguments{os::need_program("nsenter", "util-linux"),
                                     "--net=" + (lab.folder / "netns" / request.node).string()};
  if (!holder.empty()) {
    arguments.insert(arguments.end(),
                     {"--target", holder, "--mount", "--uts", "--ipc",
                      fmt::format("--pid=/proc/{}/ns/pid_for_children", holder), "--wd=."});
  }
  arguments.emplace_back("--");
  if (!holder.empty()) {
    // These are not for nsenter, which starts where the library is not to be found.
    arguments.emplace_back("env");
    for (const auto& [name, value] : verbs_variables(true)) {
      if (!request.environment.contains(name))
        arguments.push_back(fmt::format("{}={}", name, value));
    }
  }
  arguments.insert(arguments.end(), request.command.begin(), request.command.end());
  return run_by_helper({.arguments = arguments, .environment = request.environment},
                       !holder.empty());
}

}  // namespace

int run_on(const LabEntry& lab, const Json& status, EnterRequest request) {
  const Json& hosts = status.at("hosts");
  const Json& switches = status.at("switches");
  const auto host = std::find_if(hosts.begin(), hosts.end(),
                                 [&](const Json& each) { return each.at("name") == request.node; });
  if (host == hosts.end() && std::count(switches.begin(), switches.end(), request.node) == 0) {
    throw InputError(
        fmt::format("lab '{}' has no node '{}'; use one of {} to {}, or a switch such as {}",
                    lab.name, request.node, hosts.front().value("name", ""),
                    hosts.back().value("name", ""), switches.front().get<std::string>()));
  }
  request.environment.emplace("WEIR_LAB", lab.name);
  if (status.contains("slowdown"))
    request.environment.emplace("WEIR_SLOWDOWN",
                                fmt::format("{:.0f}", status.value("slowdown", 1.0)));
  if (host == hosts.end()) request.environment.emplace("OVS_RUNDIR", lab.folder);

  const std::string handle =
      host == hosts.end() || request.network_only ? "" : host->value("handle", "");
  if (handle.empty()) {
    if (host != hosts.end()) {
      const char* given = std::getenv("LD_LIBRARY_PATH");
      request.environment.emplace(
          "LD_LIBRARY_PATH",
          verbs_folder().string() + (given != nullptr ? fmt::format(":{}", given) : ""));
    }
    return run_in_namespaces(lab, "", request);
  }
  return host->at("kind") == "container" ? run_in_container(lab, status, handle, std::move(request))
                                         : run_in_namespaces(lab, handle, request);
}

}  // namespace weir::lab
