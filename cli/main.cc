#include <array>

#include "weir/cli/agent/commands.h"
#include "weir/cli/check/commands.h"
#include "weir/cli/commands.h"
#include "weir/cli/common/dispatch.h"
#include "weir/cli/convert/commands.h"
#include "weir/cli/lab/commands.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/study/commands.h"

namespace weir::cli {
namespace {

constexpr auto kSimulationCommands = std::to_array<Command>({
    {"run", "SCENARIO -o DIR [options]",
     "Run a scenario in ns-3 and in the lab, and compare the two", run_command},
    {"sim", "SCENARIO -o DIR [options]",
     "Simulate a scenario, on the native engine or in ns-3; needs no privileges", sim_command},
    {"compare", "SCENARIO [POLICY...] [options]",
     "Say whether one policy or variant does better than another, beyond the noise",
     compare_command},
    {"sweep", "SCENARIO --vary KEY=A,B,C -o DIR [options]",
     "Run a grid of settings, here or on Slurm; run it again to resume", sweep_command},
    {"tune", "SCENARIO -o POLICY.yaml [options]",
     "Search for the best thresholds, DCQCN parameters and placement", tune_command},
    {"replay", "RUN [options]", "Make a stored run again, and say whether it is the same",
     replay_command},
});

constexpr auto kResultsCommands = std::to_array<Command>({
    {"report", "DIR|COUNTERS... [options]",
     "Write one HTML page for a run, a comparison, a sweep or real counters", report_command},
    {"explain", "RUN|COUNTERS... [options]",
     "Say where congestion began, in a run or on real switches", explain_command},
});

constexpr auto kLabCommands = std::to_array<Command>({
    {"doctor", "", "Say what this machine can run, and how to get what is missing", doctor_command},
    {"lab run", "SCENARIO -o DIR [options]",
     "Run a scenario on eBPF hosts and Open vSwitch; needs root", lab_run_command},
    {"lab up", "SCENARIO [options]", "Start a lab whose hosts run any program; needs root",
     lab_up_command},
    {"lab status", "[NAME] [options]", "Show the labs that are up", lab_status_command},
    {"lab show", "SWITCH [queue|ecn|pfc] [options]",
     "Show the queue, ECN and PFC counters of a lab's switch", lab_show_command},
    {"lab exec", "[options] HOST -- COMMAND...", "Run a command on a lab's host", lab_exec_command},
    {"lab fault", "KIND [KEY=VALUE]... [options]",
     "Inject a fault into a running lab; the kind `clear` ends them", lab_fault_command},
    {"lab policy", "[POLICY] [options]", "Change a running lab's policy", lab_policy_command},
    {"lab down", "[NAME] [options]", "End a lab, write its results and remove all of it",
     lab_down_command},
    {"top", "[NAME] [options]", "Watch a running lab's queues, marks, pauses, rates and thresholds",
     top_command},
});

constexpr auto kFilesCommands = std::to_array<Command>({
    {"check", "FILE... [options]",
     "Validate and audit scenarios, policies, and SONiC switches and fabrics", check_command},
    {"plan", "--chip NAME --rate RATE --cable METRES [pg_profile_lookup.ini] [options]",
     "Size a switch's headroom, pools and thresholds, and say whether its buffer fits",
     plan_command},
    {"import", "FORMAT FILE... -o OUT.yaml [options]",
     "Turn another tool's files into a scenario, a policy or a part of one", import_command},
    {"calibrate", "LOG... --rate RATE -o CLUSTER.yaml [options]",
     "Fit NCCL's costs to a cluster's logs of nccl-tests", calibrate_command},
    {"export", "FORMAT POLICY [options]", "Write a policy as a switch's or a NIC's configuration",
     export_command},
    {"schema", "[scenario|policy|reference|figures|metrics]",
     "Print a JSON Schema for editors, or the reference of keys, figures or metrics",
     schema_command},
});

constexpr auto kOperationCommands = std::to_array<Command>({
    {"observe", "-o FILE [options]",
     "Record the counters of SONiC switches and their hosts' NICs; it changes nothing",
     observe_command},
    {"controller", "SCENARIO [options]",
     "Run a policy's controller as a daemon, on SONiC or Open vSwitch", controller_command},
    kAgentRun,
    kAgentStatus,
    kAgentPolicy,
    kAgentDetach,
    kAgentSwitch,
    kTrace,
});

constexpr auto kInternalCommands = std::to_array<Command>({
    {"sweep-task", "FILE", "Make one Slurm job's runs; `weir sweep` starts this",
     sweep_task_command},
    {"bench", "BENCHMARK|CASE... [options]",
     "Run one of the benchmarks, which only a build tree has", bench_command},
});

constexpr auto kGroups = std::to_array<CommandGroup>({
    {"Simulate and compare", kSimulationCommands},
    {"Read results", kResultsCommands},
    {"Run a lab", kLabCommands},
    {"Check and convert files", kFilesCommands},
    {"Operate a fabric", kOperationCommands},
    {"Internal", kInternalCommands},
});

}  // namespace
}  // namespace weir::cli

int main(int argc, char** argv) {
  return weir::cli::run_program(weir::cli::kGroups, {argv + 1, argv + argc});
}
