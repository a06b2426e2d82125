#include <fmt/format.h>

#include "weir/agent/daemon/config/options.h"
#include "weir/cli/agent/commands.h"
#include "weir/cli/agent/running_agent.h"
#include "weir/formats/text/text.h"
#include "weir/os/trust.h"
#include "weir/service/agent_calls.h"

namespace weir::cli {

ExitStatus agent_policy_command(const Command& self, const Arguments& arguments) try {
  const std::optional<Parsed> parsed = parse(self, arguments, remote_agent_options(), 1, "policy");
  if (!parsed) return ExitStatus::done;
  const std::string& file = parsed->files[0];
  os::require_not_squatted(file);
  const Json reply =
      call_agent(*parsed, agent_calls::kPolicy,
                 {{"text", formats::read_text_file(file, agent::kLargestPolicy)}, {"name", file}});
  fmt::print("{} {} in force.\n", file, reply.value("has_changed", true) ? "is" : "was already");
  print_problems(reply.at("problems"));
  return ExitStatus::done;
} catch (const AgentRefusal& refusal) {
  throw InputError(fmt::format("{} (the old policy stays)", refusal.what()));
}

}  // namespace weir::cli
