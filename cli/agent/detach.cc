#include "weir/agent/daemon/nic/detach.h"

#include <fmt/format.h>

#include "weir/cli/agent/commands.h"
#include "weir/cli/agent/running_agent.h"
#include "weir/service/agent_calls.h"

namespace weir::cli {

ExitStatus agent_detach_command(const Command& self, const Arguments& arguments) {
  po::options_description options = agent_options();
  options.add_options()("all", "also from interfaces that the state folder does not know of")(
      agent::kConsentOption,
      "restore the NIC's settings even where that takes a live link down and up");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const std::filesystem::path state = agent_state_folder(*parsed);
  const bool has_consent = parsed->has(agent::kConsentOption);
  agent::Detached detached;
  std::vector<std::string>& names = detached.interfaces;
  try {
    const Json reply =
        call_agent(*parsed, agent_calls::kDetach, {{"allow_link_reset", has_consent}});
    detached = {reply.at("interfaces"), reply.value("held", std::vector<std::string>())};
  } catch (const AgentNotRunning&) {
    if (std::filesystem::exists(state)) {
      agent::StateFolder folder(state);
      detached = agent::detach_all(
          folder, has_consent ? agent::LinkConsent::given : agent::LinkConsent::withheld);
    }
  }
  if (parsed->has("all")) {
    for (const std::string& name : agent::attached_nics())
      agent::detach_without_record(names.emplace_back(name));
  }
  if (names.empty()) {
    if (const std::vector<std::string> others = agent::attached_nics(); !others.empty()) {
      throw RunError(
          fmt::format("an agent's programs are on {}, and {} does not know of them; give that "
                      "agent's --state, or if it is lost, --all",
                      fmt::join(others, ", "), state.string()));
    }
    fmt::print("Nothing was attached.\n");
  } else {
    fmt::print("Detached from {}.\n", fmt::join(names, ", "));
  }
  for (const std::string& held : detached.held) fmt::print("problem: {}\n", held);
  return detached.held.empty() ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace weir::cli
