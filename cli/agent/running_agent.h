// How the commands reach an agent.
#pragma once

#include <filesystem>

#include "weir/cli/common/command.h"
#include "weir/json/json.h"

namespace weir::cli {

// With --state.
po::options_description agent_options();
// With --connect and TLS too.
po::options_description remote_agent_options();
std::filesystem::path agent_state_folder(const Parsed& parsed);

struct AgentNotRunning : RunError {
  using RunError::RunError;
};

// What the agent said of a call that was bad.
struct AgentRefusal : RunError {
  using RunError::RunError;
};

Json call_agent(const Parsed& parsed, const char* method, const Json& params = Json::object());
// Each on a line. Returns check_failed if there is any.
ExitStatus print_problems(const Json& problems);

}  // namespace weir::cli
