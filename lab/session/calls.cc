#include "weir/lab/session/calls.h"

#include <fmt/format.h>

#include <cstdio>
#include <functional>

#include "weir/core/error.h"
#include "weir/lab/session/status.h"
#include "weir/lab/session/switch_counters.h"
#include "weir/lab/state/console.h"
#include "weir/lab/testbed/requirements.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace {

void apply_policy(Lab& lab, const std::string& resolved) {
  Policy wanted = lab.options.read_scenario(resolved).policy;
  if (const auto obstacle = policy_change_obstacle(lab.scenario, wanted))
    throw InputError(*obstacle);
  if (!lab.control.has_database())
    throw RunError("ovsdb-server is away; try again once it is back");
  os::replace_file(lab.folder.path() / kScenarioInForce, resolved);
  lab.scenario.policy = std::move(wanted);
  lab.changed_scenario = resolved;
  for (Host& host : lab.testbed.hosts()) host.follow_policy();
  if (lab.wall_clock) {
    for (const std::string& host : lab.wall_clock->guests().follow_policy()) {
      lab.control.warn(fmt::format(
          "the HTB qdisc of {} was removed, so its programs no longer wait for its NIC", host));
    }
  }
  lab.run.follow_policy(lab.now());
  lab.control.follow_policy(lab.now(), lab.run.fabric());
}

// Makes a change that the results tell of, by the note that is the call's first parameter.
Json make_change(Lab& lab, const Json& params, const std::function<void()>& make) {
  const size_t earlier_warnings = lab.control.warnings().size();
  make();
  const std::string change =
      fmt::format("at {} {}", approximately(lab.now()), params.at(0).get<std::string>());
  lab.changes.add(change);
  const std::vector<std::string>& warnings = lab.control.warnings();
  return {{"change", change}, {"warnings", std::span(warnings).subspan(earlier_warnings)}};
}

void inject_faults(Lab& lab, const std::string& resolved) {
  for (Fault& fault : lab.options.read_scenario(resolved).faults)
    lab.run.inject(lab.now(), std::move(fault));
}

}  // namespace

service::Dispatcher calls_of(Lab& lab) {
  using service::Access;
  using service::Caller;
  return {
      {{kStatusCall, Access::read,
        [&lab](const Json& /*params*/, const Caller& /*caller*/) { return describe_status(lab); }},
       {kTrafficCall, Access::read,
        [&lab](const Json& /*params*/, const Caller& /*caller*/) { return describe_traffic(lab); }},
       {kSwitchCall, Access::read,
        [&lab](const Json& params, const Caller& /*caller*/) {
          return describe_switch(lab, params.at(0));
        }},
       {kInjectCall, Access::write,
        [&lab](const Json& params, const Caller& /*caller*/) {
          return make_change(lab, params, [&] { inject_faults(lab, params.at(1)); });
        }},
       {kLiftCall, Access::write,
        [&lab](const Json& params, const Caller& /*caller*/) {
          return make_change(lab, params, [&] { lab.run.lift_injected_faults(lab.now()); });
        }},
       {kPolicyCall, Access::write,
        [&lab](const Json& params, const Caller& /*caller*/) {
          return make_change(lab, params, [&] { apply_policy(lab, params.at(1)); });
        }},
       {kDownCall, Access::shutdown,
        [&lab](const Json& /*params*/, const Caller& /*caller*/) {
          lab.options.stays_up ? lab.run.end(lab.now())
                               : lab.run.fail(lab.now(), "the lab was taken down");
          return Json(true);
        }}},
      [](std::string_view line) { std::fputs(fmt::format("{}\n", line).c_str(), stderr); }};
}

}  // namespace weir::lab
