#include "weir/agent/daemon/dry_run.h"

#include <fmt/format.h>

#include "weir/agent/daemon/nic/managed_nic.h"
#include "weir/core/counted.h"

namespace weir::agent {
namespace {

std::string describe_class(const TrafficClass& own) {
  std::string text = fmt::format("class {}: {}, DSCP {}, priority {}", own.name,
                                 counted(own.rules.size(), "rule"), own.dscp, own.priority);
  if (own.lossless) text += ", lossless";
  if (own.cc == RateControl::dcqcn) text += ", DCQCN";
  if (own.max_rate) text += ", at most " + to_string(*own.max_rate);
  if (own.max_flow_rate) text += fmt::format(", at most {} a flow", to_string(*own.max_flow_rate));
  return text + '\n';
}

std::string describe_qdisc(const Link& link, const Policy& policy, const Options& options) {
  const Qdiscs present = Qdiscs::of(link.index);
  const PacerChoice choice = options.pacer;
  if (choice == PacerChoice::none) return "leave the root qdisc to others";
  if (!present.is_ours() && !needs_pacer(link, policy, options)) {
    const std::optional<std::string> demotion = find_demoted_class(present, policy);
    return "leave the root qdisc as it is, since nothing is paced" +
           (demotion ? "\n  problem: " + *demotion : "");
  }
  const std::string kind = choice == PacerChoice::automatic
                               ? "fq (or HTB, if the kernel has no fq)"
                               : std::string(kPacerNames.at(static_cast<size_t>(choice)));
  if (present.is_ours()) return "take over from an earlier agent, and pace with " + kind;
  return fmt::format(
      "put {} in place of the default qdisc, {}; Linux discards what is sent meanwhile", kind,
      present.root.kind.empty() ? "noop" : present.root.kind);
}

void describe_hardware(const Link& link, const Policy& policy, const Options& options,
                       std::vector<std::string>& lines) {
  const HardwarePlan plan = plan_hardware(policy, link.name, options.sysfs);
  const Clearance cleared(link.name, plan.settings, options.link_consent);
  const auto list = [&](const NicSettings& settings) {
    for (const std::string& command : hardware_commands(link.name, settings))
      lines.push_back("  " + command);
  };
  const NicSettings& allowed = cleared.allowed();
  lines.push_back(allowed.empty()
                      ? "set nothing in hardware"
                      : fmt::format("change {} of these {} settings in hardware:",
                                    find_drift(allowed, read_hardware(link.name, allowed)).size(),
                                    allowed.size()));
  list(allowed);
  if (!cleared.held().empty()) {
    lines.push_back("problem: " + cleared.why_held() + ". Until then it leaves out:");
    list(cleared.held());
  } else if (!cleared.danger().empty()) {
    lines.push_back(fmt::format("warning: {}, as --{} allows", cleared.danger(), kConsentOption));
  }
  for (const std::string& gap : plan.gaps) lines.push_back("problem: " + gap);
  for (const std::string& note : plan.notes) lines.push_back("note: " + note);
}

std::string describe_nic(const Link& link, const Policy& policy, const Options& options) {
  const std::optional<Rate> rate = known_line_rate(link, options);
  std::vector<std::string> lines{
      fmt::format("\n{}, at {}{}:", link.name, to_string(rate.value_or(kAssumedLineRate)),
                  rate ? "" : " (assumed; give --line-rate)"),
      describe_qdisc(link, policy, options), describe_attachment(link)};
  if (options.sets_hardware) describe_hardware(link, policy, options, lines);
  return fmt::format("{}\n", fmt::join(lines, "\n  "));
}

}  // namespace

std::string describe_plan(const Options& options) {
  const Policy policy =
      options.reader.parse(options.reader.read_text(options.policy_file), options.policy_file);
  check_rates(policy, options.pacer);
  std::string text;
  for (const TrafficClass& traffic_class : policy.classes) text += describe_class(traffic_class);
  for (const auto& [path, id] : find_cgroups(policy)) {
    if (id == 0) text += fmt::format("note: there is no cgroup '{}' yet\n", path);
  }
  for (const std::string& name : options.devices)
    text += describe_nic(check_nic(name, policy, options), policy, options);
  return text;
}

}  // namespace weir::agent
