// SONiC: a fragment of config_db.json, or a JSON patch for `config apply-patch`.
#include <algorithm>

#include "weir/formats/export/export.h"
#include "weir/formats/export/sonic_patch.h"
#include "weir/formats/fabric/fabric.h"
#include "weir/formats/sonic/port_writer.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/switches.h"
#include "weir/formats/sonic/typical_port.h"
#include "weir/formats/switch/dialect.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats {

void export_sonic(const Document& policy, Flags& flags, Draft& out) {
  export_sonic_fragment(policy, {}, flags, out);
}

void export_sonic_fragment(const Document& policy, std::vector<sonic::Fragment> lookup,
                           Flags& flags, Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  std::optional<sonic::ConfigDb> table;
  if (!lookup.empty()) table = sonic::only_switch(std::move(lookup), flags);
  const std::vector<PortGroup> groups = port_groups(
      policy, flags, [](size_t place) { return fmt::format("Ethernet{}", 8 * place); }, out);
  const Time cable = wanted.lossless_priorities() != 0 ? longest_cable(policy, flags, out) : Time();
  sonic::Editor editor(sonic::Json::object());
  PortSettings blank{.round_trip = cable * 2};
  for (Priority priority = 0; priority < kPriorities; ++priority)
    blank.queues[priority].queue = priority;
  const auto platform_profile = [&] {
    return table ? sonic::find_platform_profile(*table, blank, {}, flags, out)
                 : sonic::PlatformProfile();
  };
  for (const PortGroup& group : groups) {
    blank.rate = group.rate;
    const std::string suffix = &group == &groups.front() ? "" : rate_suffix(group.rate);
    for (const std::string& name : group.names) {
      blank.name = name;
      sonic::write_port(policy, {blank, blank, group.settings, suffix, platform_profile}, editor,
                        flags, out);
    }
  }
  out.text = editor.finish().dump(4) + '\n';
  out.assumed(
      "the ports have no QoS yet: this replaces their maps and profiles, and a DSCP of no class "
      "gets priority 0; to keep what they have, give --from config_db.json");
  note_disturbance(
      "loading this changes what ports refer to",
      "`config apply-patch` takes those ports down and up, and `config reload` all ports", out);
  note_what_sonic_lacks(wanted, out);
  note_port_exceptions(wanted, out);
}

std::string export_sonic_patch(const Document& policy, std::vector<sonic::Fragment> present,
                               Flags& flags, Draft& out) {
  const Policy& wanted = policy.scenario.policy;
  sonic::ConfigDb config = sonic::only_switch(std::move(present), flags);
  const std::string name = fabric::as_node_name(fabric::switch_name_of(config.whole()));
  for (const PortException& each : wanted.by_port) {
    if (each.switches.contains(name))
      location_of(policy, {"policy", "by_port"})
          .fail(name +
                " has settings of its own here; give --from the whole fabric's files, or remove "
                "them");
  }
  const SwitchSettings device = sonic::read_switch(config, flags, out);
  SwitchPatcher patcher(policy, config, device, flags, out);
  const PortSettings* usual = sonic::typical_port(device);
  std::map<std::optional<Rate>, const PortSettings*> typical;
  std::vector<std::string> unlike;
  std::vector<std::string> unused;
  for (const PortSettings& port : device.ports) {
    if (device.has_pfc && usual->has_pfc() && !port.has_maps) {
      unused.push_back(port.name);
      continue;
    }
    if (!typical.contains(port.rate)) typical[port.rate] = sonic::typical_port(device, port.rate);
    const PortSettings& model =
        sonic::are_alike(*typical[port.rate], *usual) ? *typical[port.rate] : *usual;
    patcher.change(port, model, port_settings_of(policy, model.rate.value_or(LinkSpec().rate)));
    if (!sonic::are_alike(port, model) || port.queues != model.queues) unlike.push_back(port.name);
  }
  if (!unlike.empty()) {
    out.omitted(
        fmt::format("making {} like {}: they get only what the policy changes there; --ports "
                    "patches them alone",
                    some_of(unlike), usual->name));
  }
  if (!unused.empty())
    out.omitted(some_of(unused) +
                ", for having no row of PORT_QOS_MAP; --ports patches them alone");
  const SwitchPatch patch = patcher.finish();
  if (patch.is_empty()) out.note({"nothing", "the configuration is as the policy has it already"});
  if (!patch.ports_taken_down.empty())
    note_disturbance("the patch, and its rollback, change what ports refer to",
                     fmt::format("`config apply-patch` takes {} down and up",
                                 some_of(patch.ports_taken_down, 8)),
                     out);
  for (const std::string& why : patch.why_taken_down) out.warning(why);
  out.text = patch.forward();
  return patch.rollback();
}

}  // namespace weir::formats
