#include "weir/cli/agent/running_agent.h"

#include <fmt/format.h>

#include "weir/agent/daemon/config/state_folder.h"
#include "weir/agent/daemon/process/command_name.h"
#include "weir/cli/common/tls_options.h"
#include "weir/os/stream.h"
#include "weir/os/trust.h"
#include "weir/service/dispatcher.h"
#include "weir/service/net/client.h"

namespace weir::cli {
namespace {

void require_running(const std::filesystem::path& folder) {
  if (::access(folder.c_str(), X_OK) != 0 && errno == EACCES)
    throw MissingFeature(fmt::format("only root may use {}; run this with sudo", folder.string()));
  os::require_private_folder(folder, "--state");  // or the socket could be anyone's
  if (os::Stream::try_connect(folder / agent::kSocketFile, "")) return;
  const agent::SavedState state = agent::read_state(folder);
  std::vector<std::string> names;
  for (const auto& [name, record] : state.nics) {
    if (!record.pins.empty()) names.push_back(name);
  }
  if (names.empty() || !state.is_of_this_boot())
    throw AgentNotRunning(
        fmt::format("no agent is running with the state folder {}", folder.string()));
  throw AgentNotRunning(
      fmt::format("the agent is not running, and has left its programs on {}; start it again, or "
                  "run `{} detach`",
                  fmt::join(names, ", "), agent::command_name()));
}

}  // namespace

po::options_description agent_options() {
  po::options_description options("Options", 100);
  options.add_options()("state", text_value("DIR")->default_value("/var/lib/weir-agent"),
                        "the agent's folder, with its socket and last good policy");
  return options;
}

po::options_description remote_agent_options() {
  po::options_description options = agent_options();
  options.add_options()("connect", text_value("ADDRESS"),
                        "reach an agent at its --listen address, and not by its folder");
  add_tls_options(options);
  return options;
}

std::filesystem::path agent_state_folder(const Parsed& parsed) { return *parsed.text("state"); }

Json call_agent(const Parsed& parsed, const char* method, const Json& params) {
  const std::optional<std::string> remote = parsed.text("connect");
  if (remote && !parsed.options["state"].defaulted())
    throw InputError("--state has no effect beside --connect; give one of them");
  const std::string address = remote.value_or(agent::socket_address(agent_state_folder(parsed)));
  service::Client client(address, tls_files_of(parsed, {address}));
  if (!remote) require_running(agent_state_folder(parsed));
  // Long enough to drain the queues of many interfaces.
  service::Client::Reply reply = client.call(method, params, std::chrono::seconds(30));
  if (reply.is_refusal && !reply.error.starts_with(service::kNotAllowed))
    throw AgentRefusal(reply.error);
  if (!reply.error.empty()) throw RunError(reply.error);
  return std::move(reply.result);
}

ExitStatus print_problems(const Json& problems) {
  for (const Json& problem : problems) {
    const std::string device = problem.value("dev", "");
    fmt::print("problem: {}{}{}\n", device, device.empty() ? "" : ": ", problem.value("text", ""));
  }
  return problems.empty() ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace weir::cli
