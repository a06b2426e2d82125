#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/round_times.h"
#include "weir/benchmarks/switch_rounds.h"
#include "weir/formats/scenario_file.h"

namespace weir::bench {
namespace {

// Each leaf has 32 hosts and 16 uplinks, which with the spines' ends makes 64 switch ports.
constexpr int kPortsPerLeaf = 64;

Scenario fabric_of(int leaves, std::string_view controller) {
  const std::string yaml = fmt::format(
      "topology: {{kind: leaf-spine, leaves: {}, spines: 16, hosts_per_leaf: 32, uplink_rate: "
      "200Gbps, buffer: 128MB}}\n"
      "policy: {{controller: {{interval: 1ms, {}}}}}\n"
      "workloads: [{{kind: incast, receiver: h0, senders: [h1], size: 1B}}]",
      leaves, controller);
  return formats::parse_scenario(yaml, "the benchmark").scenario;
}

}  // namespace

ExitStatus round_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("ports", po::value<int>()->default_value(4096)->value_name("N"),
                        "switch ports, rounded up to a multiple of 64")(
      "switches", po::value<int>()->value_name("N"),
      "instead, so many SONiC switches of 64 ports, rounded up to 160, 240, 320 and so on")(
      "rounds", po::value<int>()->default_value(50)->value_name("N"),
      "take the median of this many");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const int leaves =
      (parsed->number("ports", 2 * kPortsPerLeaf, 32768) + kPortsPerLeaf - 1) / kPortsPerLeaf;
  const int rounds = parsed->number("rounds", 1, 10'000);
  if (parsed->has("switches")) {
    const SwitchRoundTimes times = time_switch_rounds(parsed->number("switches", 1, 1280), rounds);
    fmt::print(
        "{} switches of 64 ports, all marking, under the learning tuner\n\n"
        "a round takes {:.1f} ms: {:.1f} to decode, and {:.1f} to difference and plan\n"
        "the slowest took {:.1f} ms, and the largest had {} changes\n",
        times.switches, times.decoding + times.planning, times.decoding, times.planning,
        times.slowest_round, times.most_changes);
    return ExitStatus::done;
  }

  fmt::print("{} switch ports, all marking, and a long flow from each of {} hosts\n\n",
             leaves * kPortsPerLeaf, leaves * kPortsPerLeaf / 2);
  fmt::print("{:<26}{:>12}{:>14}{:>10}{:>12}\n", "", "round (ms)", "slowest (ms)", "changes",
             "JSON (ms)");
  for (const auto& [title, controller] :
       {std::pair("static, alarms alone", "kind: static"), std::pair("adaptive", "kind: adaptive"),
        std::pair("adaptive and both levers", "kind: adaptive, placement: on, pacing: on")}) {
    const RoundTimes times = time_rounds(fabric_of(leaves, controller), rounds, 1);
    fmt::print("{:<26}{:>12.2f}{:>14.2f}{:>10.0f}{:>12.1f}\n", title, times.planning,
               times.slowest_planning, times.changes_per_round, times.json);
  }
  return ExitStatus::done;
}

}  // namespace weir::bench
