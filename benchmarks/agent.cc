#include <fmt/format.h>
#include <unistd.h>

#include "weir/benchmarks/agent_costs.h"
#include "weir/benchmarks/commands.h"
#include "weir/core/match.h"

namespace weir::bench {

ExitStatus agent_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("rules", po::value<int>()->default_value(1000)->value_name("N"),
                        "in the policy")("flows",
                                         po::value<int>()->default_value(10'000)->value_name("N"),
                                         "spread over the rules, and sent in turn")(
      "rounds", po::value<int>()->default_value(15)->value_name("N"),
      "take the median of this many");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const int rules = parsed->number("rules", 1, kMostRules);
  const AgentLoad load{static_cast<uint32_t>(rules),
                       static_cast<uint32_t>(parsed->number("flows", 1, 250 * rules)),
                       parsed->number("rounds", 1, 1000)};
  if (::geteuid() != 0)
    throw MissingFeature("this needs root, to load eBPF programs; run it with sudo");

  const AgentCosts costs = measure_agent(load);
  fmt::print("{} rules, {} UDP flows in turn, median of {} rounds\n\n", load.rules, load.flows,
             load.rounds);
  fmt::print("{:<34}{:>12}{:>14}{:>20}\n", "", "ns a packet", "to DSCP only", "less the first row");
  for (const auto& [title, cost] :
       {std::pair("a program that does nothing", costs.nothing),
        std::pair("DSCP only", costs.dscp_only), std::pair("classify and mark", costs.marked),
        std::pair("classify, mark and pace", costs.paced),
        std::pair("the same, a flow's first packet", costs.first_packet)}) {
    fmt::print("{:<34}{:>12.0f}{:>14.2f}{:>20.2f}\n", title, cost, cost / costs.dscp_only,
               (cost - costs.nothing) / (costs.dscp_only - costs.nothing));
  }
  fmt::print("\nSending a packet takes {:.0f} ns in all with the first program.\n",
             costs.whole_send);
  return ExitStatus::done;
}

}  // namespace weir::bench
