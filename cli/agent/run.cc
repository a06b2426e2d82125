#include <fmt/format.h>

#include "weir/agent/daemon/agent.h"
#include "weir/agent/daemon/dry_run.h"
#include "weir/agent/pins.h"
#include "weir/cli/agent/commands.h"
#include "weir/cli/agent/running_agent.h"
#include "weir/cli/common/tls_options.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/text/text.h"

namespace weir::cli {
namespace {

po::options_description agent_run_options() {
  po::options_description options = agent_options();
  options.add_options()("policy", text_value("FILE")->required(),
                        "the policy; SIGHUP reads it again")(
      "dev", po::value<Arguments>()->required()->value_name("NIC"),
      "an interface; may be repeated")("dry-run", "print what would be done, and do nothing")(
      "pacer", text_value("KIND")->default_value("auto"),
      "fq or htb; auto for the first that works, once something is paced; or none")(
      "line-rate", text_value("RATE"), "where DCQCN starts, if not at the interface's speed")(
      "hardware", text_value("on|off")->default_value("on"),
      "whether to set the NIC's own PFC, ETS, DSCP map and DCQCN")(
      agent::kConsentOption, "set those even where that takes a live link down and up")(
      "listen", text_value("ADDRESS"), "take a controller's calls here: unix:PATH, or HOST:PORT")(
      "metrics", text_value("ADDRESS"), "serve /metrics and /healthz here");
  add_tls_server_options(options);
  options.add_options()("flows", po::value<int>()->default_value(65'536)->value_name("N"),
                        "entries in each interface's flow table")(
      "queue-pairs", po::value<int>()->default_value(4096)->value_name("N"),
      "the most that each interface controls")(
      "pins", text_value("DIR")->default_value(agent::kUsualPinFolder),
      "where the programs and maps are pinned")("sysfs", text_value("DIR")->default_value("/sys"),
                                                "where the driver's files are");
  return options;
}

// A wrong one would pass for a driver that has no files, and leave the NIC's DCQCN unset.
std::filesystem::path sysfs_of(const Parsed& parsed) {
  std::filesystem::path sysfs = *parsed.text("sysfs");
  std::error_code absent;
  if (!parsed.options["sysfs"].defaulted() &&
      !std::filesystem::is_directory(sysfs / "class/net", absent)) {
    throw InputError(fmt::format(
        "--sysfs {} has no class/net; give the folder on which sysfs is mounted", sysfs.string()));
  }
  return sysfs;
}

}  // namespace

ExitStatus agent_run_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, agent_run_options(), 0);
  if (!parsed) return ExitStatus::done;
  const std::optional<std::string> listen = parsed->text("listen");
  const std::optional<std::string> metrics = parsed->text("metrics");
  const agent::Options options{
      .policy_file = *parsed->text("policy"),
      .reader = {[](const std::filesystem::path& file) {
                   return formats::read_text_file(file, agent::kLargestPolicy);
                 },
                 formats::parse_host_policy},
      .devices = parsed->list("dev"),
      .pacer = static_cast<agent::PacerChoice>(parsed->choice("pacer", agent::kPacerNames)),
      .line_rate = parsed->quantity("line-rate", 1_Mbps, 1600_Gbps),
      .flows = static_cast<uint32_t>(parsed->number("flows", 8, 1 << 24)),
      .queue_pairs = static_cast<uint32_t>(parsed->number("queue-pairs", 1, 65'536)),
      .sets_hardware =
          parsed->choice("hardware", std::array<std::string_view, 2>{"on", "off"}) == 0,
      .link_consent = parsed->has(agent::kConsentOption) ? agent::LinkConsent::given
                                                         : agent::LinkConsent::withheld,
      .state_folder = agent_state_folder(*parsed),
      .pin_folder = *parsed->text("pins"),
      .sysfs = sysfs_of(*parsed),
      .listen = listen,
      .metrics = metrics,
      .tls = tls_files_of(*parsed, {listen.value_or(""), metrics.value_or("")})};
  if (parsed->has("dry-run")) {
    fmt::print("{}", agent::describe_plan(options));
  } else {
    agent::run_agent(options);
  }
  return ExitStatus::done;
}

}  // namespace weir::cli
