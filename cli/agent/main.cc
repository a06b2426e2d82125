#include "weir/cli/agent/commands.h"
#include "weir/cli/common/dispatch.h"

int main(int argc, char** argv) {
  using namespace weir::cli;
  std::vector<Command> commands{kAgentRun,    kAgentStatus, kAgentPolicy,
                                kAgentDetach, kAgentSwitch, kTrace};
  for (Command& command : commands) {
    command.program = "weir-agent";
    command.name.remove_prefix(command.name.find(' ') + 1);
  }
  return run_program(commands, {argv + 1, argv + argc});
}
