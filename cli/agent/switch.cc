#include "weir/agent/switch/switch_agent.h"
#include "weir/cli/agent/commands.h"
#include "weir/cli/common/agent_addresses.h"
#include "weir/cli/common/tls_options.h"
#include "weir/os/wait.h"

#include <boost/program_options/value_semantic.hpp>

namespace weir::cli {

ExitStatus agent_switch_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("listen", text_value("ADDRESS")->required(),
                        "take a controller's calls here: unix:PATH, or HOST:PORT with TLS")(
      "write", "write the controller's changes to CONFIG_DB; without it they are only logged")(
      "redis", text_value("ADDRESS")->default_value(kSonicRedis), "the switch's databases")(
      "sflow-port", po::value<int>()->default_value(6343)->value_name("N"),
      "collect sFlow on this UDP port of 127.0.0.1; 0 for none")(
      "confirm-within", text_value("TIME")->default_value("5s"),
      "undo a write that is not in ASIC_DB by then");
  add_tls_server_options(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const auto sflow_port = static_cast<uint16_t>(parsed->number("sflow-port", 0, UINT16_MAX));
  agent::run_switch_agent(
      {.redis = *parsed->text("redis"),
       .sflow_port = sflow_port == 0 ? std::nullopt : std::optional(sflow_port),
       .listen = *parsed->text("listen"),
       .tls = tls_files_of(*parsed, {*parsed->text("listen")}),
       .writes = parsed->has("write"),
       .confirm_within = os::to_milliseconds(*parsed->quantity("confirm-within", 100_ms, 600_s))});
  return ExitStatus::done;
}

}  // namespace weir::cli
