// `weir lab fault` and `weir lab policy`. Each is an override of the running lab's scenario, and is
// checked here, where an error can name the user's file.
#include <fmt/format.h>

#include <cstring>

#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/text/text.h"
#include "weir/lab/testbed/requirements.h"

namespace weir::cli {
namespace {

constexpr const char* kFaultExamples = R"(
Each kind also takes at=TIME, counted from now, and duration=TIME, both in virtual time:
  link-down link=leaf0,spine1 [reroute_after=50us]
  switch-down switch=spine0 [reroute_after=50us]
  loss link=h0,leaf0 probability=1% [frames=data]
  crc-errors link=h0,leaf0 bit_error_rate=1e-7
  slow-receiver host=h0 drain=25%
  pause-storm host=h0
  pfc-deadlock host=h0 loop=leaf1,spine0
  bad-telemetry [switch=leaf0] missing=30% lag=1ms
)";

// `made_up` is an override that the user did not write, and that errors therefore do not quote.
formats::LoadedScenario scenario_with(const lab::LabEntry& lab, const std::string& made_up,
                                      Arguments overrides = {}) {
  if (!made_up.empty()) overrides.insert(overrides.begin(), made_up);
  lab::call_lab(lab, lab::kStatusCall);  // which waits until the lab is built
  try {
    return formats::load_scenario(lab.folder / lab::kScenarioInForce, overrides,
                                  formats::Workloads::may_be_none);
  } catch (const InputError& error) {
    std::string_view message = error.what();
    if (!made_up.empty() && message.starts_with("--set " + made_up + ": "))
      message.remove_prefix(made_up.size() + std::strlen("--set : "));
    if (message.starts_with("faults.0"))
      throw InputError(fmt::format("fault{}", message.substr(std::strlen("faults.0"))));
    throw InputError(std::string(message));
  }
}

ExitStatus send_change(const lab::LabEntry& lab, const char* method, const Json& params) {
  const Json reply = lab::call_lab(lab, method, params, std::chrono::minutes(3));
  fmt::print("{}\n", reply.value("change", ""));
  for (const Json& warning : reply.at("warnings"))
    fmt::print(stderr, "warning: {}\n", warning.get<std::string>());
  return reply.at("warnings").empty() ? ExitStatus::done : ExitStatus::run_failed;
}

// "link=h0,sw0" as "link: [h0,sw0]".
std::string as_yaml(const std::string& setting) {
  const size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    throw InputError(formats::in_quotes(setting) +
                     " is not KEY=VALUE; write it like weir lab fault link-down link=leaf0,spine1");
  }
  const std::string value = setting.substr(equals + 1);
  const bool is_bare_list = value.find(',') != std::string::npos && !value.starts_with('[');
  return setting.substr(0, equals) + ": " + (is_bare_list ? '[' + value + ']' : value);
}

}  // namespace

ExitStatus lab_fault_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed =
      parse(self, arguments, running_lab_options(), -1, "kind of fault");
  if (!parsed) {
    fmt::print("{}", kFaultExamples);
    return ExitStatus::done;
  }
  const Arguments& words = parsed->files;
  const lab::LabEntry lab = choose_lab(named_lab(*parsed, false));
  if (words[0] == "clear") {
    if (words.size() > 1) throw InputError("`clear` ends every injected fault; leave out the rest");
    return send_change(lab, lab::kLiftCall, Json::array({"the injected faults were cleared"}));
  }
  std::string fault = "kind: " + words[0];
  for (size_t i = 1; i < words.size(); ++i) fault += ", " + as_yaml(words[i]);
  const std::string resolved = scenario_with(lab, "faults=[{" + fault + "}]").resolved;
  return send_change(lab, lab::kInjectCall,
                     Json::array({"this fault was added: {" + fault + '}', resolved}));
}

ExitStatus lab_policy_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  options.add_options()(
      "set", po::value<Arguments>()->value_name("KEY=VALUE"),
      "override a key, as in policy.classes.training.ecn.kmin=100KB; may be repeated");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, nullptr);
  if (!parsed) return ExitStatus::done;
  Arguments changes = parsed->list("set");
  for (const std::string& change : changes) {
    if (!change.starts_with("policy."))
      throw InputError(
          fmt::format("--set {} is not of the policy; start the key with 'policy.'", change));
  }
  std::string from_file;
  if (!parsed->files.empty()) {
    changes.insert(changes.begin(), parsed->files[0]);
    from_file = "policy=" + dump(std::filesystem::absolute(parsed->files[0]));
  }
  if (changes.empty())
    throw InputError("there is nothing to change; give a policy file, or --set KEY=VALUE");

  const lab::LabEntry lab = choose_lab(named_lab(*parsed, false));
  const os::Fd lock = lab::lock_policy(lab);
  const formats::LoadedScenario wanted = scenario_with(lab, from_file, parsed->list("set"));
  if (const auto obstacle =
          lab::policy_change_obstacle(scenario_with(lab, "").scenario, wanted.scenario.policy))
    throw InputError(*obstacle);
  return send_change(
      lab, lab::kPolicyCall,
      Json::array(
          {fmt::format("the policy was changed: {}", fmt::join(changes, ", ")), wanted.resolved}));
}

}  // namespace weir::cli
