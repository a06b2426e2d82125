#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/round_times.h"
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
      "rounds", po::value<int>()->default_value(50)->value_name("N"),
      "take the median of this many");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const int leaves =
      (parsed->number("ports", 2 * kPortsPerLeaf, 32768) + kPortsPerLeaf - 1) / kPortsPerLeaf;
  const int rounds = parsed->number("rounds", 1, 10'000);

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
