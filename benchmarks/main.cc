// `weir bench` hands its arguments to this program, which is not installed.
#include <array>

#include "weir/benchmarks/commands.h"
#include "weir/cli/common/dispatch.h"

namespace weir::bench {
namespace {

constexpr auto kCommands = std::to_array<Command>({
    {"bench engines", "SCENARIO... [options]",
     "Time the native engine on each number of threads, ns-3, and another build", engines_command},
    {"bench fast", "SCENARIO... [options]",
     "Set --fast against packets, in each variant: the error, and the CPU time", fast_command},
    {"bench learning", "SCENARIO... [options]",
     "Set the learning tuner against the default, and the best static policy", learning_command},
    {"bench tuners", "SCENARIO... [options]", "Set each tuner against the best static thresholds",
     tuners_command},
    {"bench hardware", "FOLDER=RATE... [options]",
     "Set predictions against logs of nccl-tests, with a folder for each cluster",
     hardware_command},
    {"bench lab", "[options]", "Time the lab's data paths, and Open vSwitch alone; needs root",
     lab_command},
    {"bench agent", "[options]",
     "Time the agent's eBPF programs against one that only sets DSCP; needs root", agent_command},
    {"bench round", "[options]", "Time one round of the controller on a large fabric",
     round_command},
    {"bench audit", "[options]", "Time `weir check` on a large SONiC fabric", audit_command},
    {"bench", "CASE... [options]",
     "Time one thread beside other simulators, on folders of HPCC input", simulator_command},
});

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  weir::bench::Arguments words{"bench"};
  words.insert(words.end(), argv + 1, argv + argc);
  return weir::cli::run_program(weir::bench::kCommands, words);
}
