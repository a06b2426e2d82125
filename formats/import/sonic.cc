// One SONiC switch as a policy, or several as a topology and a policy.
#include "weir/formats/audit/sonic_rows.h"
#include "weir/formats/import/importers.h"
#include "weir/formats/import/sonic_fabric.h"
#include "weir/formats/import/sonic_policy.h"
#include "weir/formats/sonic/accounts.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/switches.h"
#include "weir/formats/sonic/typical_port.h"

namespace weir::formats {
namespace {

void note_other_ports(const SwitchSettings& device, Draft& out) {
  const PortSettings& typical = *sonic::typical_port(device);
  std::map<std::optional<Rate>, const PortSettings*> by_rate{{typical.rate, &typical}};
  std::vector<std::string> others;
  for (const PortSettings& port : device.ports) {
    if (!by_rate.contains(port.rate)) by_rate[port.rate] = sonic::typical_port(device, port.rate);
    if (!sonic::are_alike(port, typical) || port.queues != by_rate[port.rate]->queues)
      others.push_back(port.name);
  }
  if (others.empty()) return;
  out.ignored(fmt::format("how {} differ from {}; --ports takes other ports", some_of(others),
                          typical.name));
}

void note_doubtful_rows(sonic::ConfigDb& config, Draft& out) {
  for (const auto& [name, where] : config.dangling())
    out.ignored(fmt::format("{}: {} is in none of these files", where.text(), in_quotes(name)));
  Findings doubts;
  check_sonic_fields(config, doubts);
  for (const Finding& doubt : doubts.all())
    out.warning(fmt::format("{}: {}: {}", doubt.where.text(), doubt.problem, doubt.arithmetic));
}

void import_one_switch(sonic::ConfigDb config, Flags& flags, Ledger& ledger, Draft& out) {
  const SwitchSettings device = sonic::read_switch(config, flags, out);
  write_sonic_policy(device, flags, out);
  note_other_ports(device, out);
  note_doubtful_rows(config, out);
  sonic::account_for(config, false, ledger, out);
}

void import_fabric(fabric::Fabric fabric, Flags& flags, Ledger& ledger, Draft& out) {
  const fabric::FabricSettings settings(fabric, flags, out);
  Draft of_policy;
  const Policy policy = write_fabric_policy(fabric, settings, flags, of_policy);
  // The policy comes first, since it is the part to edit.
  out.text += of_policy.text;
  for (Note& note : of_policy.notes) out.note(std::move(note));
  write_fabric_topology(fabric, settings, policy, flags, out);
  std::set<size_t> roles;
  for (fabric::Switch& device : fabric.switches) {
    note_doubtful_rows(device.config, out);
    if (roles.insert(device.role).second) {
      sonic::account_for(device.config, true, ledger, out);
    } else {
      sonic::note_overrides(device.config, out);
    }
  }
  out.ignored("in every switch, the rows and fields that the notes name for the first of its role");
}

}  // namespace

void import_sonic(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  for (const SourceFile& each : files) ledger.take(each.text);
  fabric::FabricFiles all(files);
  if (all.is_fabric() && all.has_cabling()) {
    import_fabric(fabric::read_whole_fabric(std::move(all), flags, out), flags, ledger, out);
  } else {
    import_one_switch(sonic::only_switch(all.take_fragments(), flags), flags, ledger, out);
  }
  out.assumed("the hosts run DCQCN with NVIDIA's defaults");
}

}  // namespace weir::formats
