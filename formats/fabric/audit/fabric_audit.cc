#include "weir/formats/fabric/audit/fabric_audit.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "weir/formats/audit/audit.h"
#include "weir/formats/fabric/audit/class_paths.h"
#include "weir/formats/fabric/audit/link_audit.h"
#include "weir/formats/fabric/audit/outliers.h"
#include "weir/os/cores.h"

namespace weir::formats::fabric {
namespace {

struct RuleInFabric {
  Rule rule;
  Aspects causes;  // that can explain a finding of one switch's own audit
  std::string_view consequence;
};

// The most harmful first.
const std::vector<RuleInFabric>& rules_in_fabric() {
  using enum Aspect;
  static const std::vector<RuleInFabric> rules{
      {Rule::class_path, {}, ""},
      {Rule::lossy_roce,
       {maps, pfc},
       "RoCE's packets are dropped there under load, and each drop stalls its flow"},
      {Rule::pools,
       {pool, buffer},
       "a burst finds less buffer than it was promised, and lossless packets are dropped"},
      {Rule::headroom,
       {buffer, link},
       "packets that are under way when the port pauses are dropped"},
      {Rule::link, {}, ""},
      {Rule::reference, {}, "the ports that name it keep other settings than the files say"},
      {Rule::mismatch,
       {maps, pfc, ecn},
       "the switch treats the class otherwise than its hosts expect"},
      {Rule::cnp_queue, {maps}, "senders hear of congestion late, and pauses do the work of ECN"},
      {Rule::pause_before_mark,
       {ecn, buffer, pool, maps, pfc},
       "pauses do the work of ECN, and spread to flows that are not at fault"},
      {Rule::watchdog, {watchdog, pfc}, "one faulty NIC can stop the whole fabric"},
      {Rule::neighbour, {}, ""},
      {Rule::unknown_field, {}, "the switch may not apply that row"},
      {Rule::outlier, {}, ""}};
  return rules;
}

auto row_of(Rule rule) { return std::ranges::find(rules_in_fabric(), rule, &RuleInFabric::rule); }

// Takes from a finding of one switch all that the switch's causes explain. True if that is all.
bool is_explained(Finding& symptom, size_t device, const Switch& own, Causes& causes) {
  const Aspects& aspects = row_of(symptom.rule)->causes;
  Cause* at_place = causes.find_at(device, symptom.where);
  if (symptom.ports.empty()) {
    Cause* cause = at_place != nullptr ? at_place : causes.find(device, "", aspects);
    if (cause != nullptr) explain(*cause, symptom);
    return cause != nullptr;
  }
  const size_t taken = std::erase_if(symptom.ports, [&](const std::string& port) {
    Cause* cause = causes.find(device, port, aspects);
    if (cause != nullptr) explain(at_place != nullptr ? *at_place : *cause, symptom);
    return cause != nullptr;
  });
  return taken != 0 && std::ranges::none_of(symptom.ports, [&](const std::string& port) {
           return own.neighbours.empty() || own.neighbours.contains(port);
         });
}

// What most switches of a role have in common is no outlier's doing.
void place_own_findings(const Fabric& fabric, const std::vector<Findings>& by_switch,
                        Causes& causes, std::vector<Finding>& out) {
  std::map<size_t, size_t> in_role;
  std::map<std::pair<size_t, std::string>, std::set<size_t>> having;
  for (size_t device = 0; device < by_switch.size(); ++device) {
    const size_t role = fabric.switches[device].role;
    ++in_role[role];
    for (const Finding& each : by_switch[device].all()) having[{role, each.problem}].insert(device);
  }
  for (size_t device = 0; device < by_switch.size(); ++device) {
    const Switch& own = fabric.switches[device];
    for (Finding each : by_switch[device].all()) {
      each.consequence = row_of(each.rule)->consequence;
      const size_t alike = having.at({own.role, each.problem}).size();
      const bool is_usual = alike > 1 && alike * 2 > in_role[own.role] &&
                            (each.ports.empty() || each.ports.size() * 2 > own.neighbours.size());
      if (!is_usual && is_explained(each, device, own, causes)) continue;
      each.switches = {own.name};
      each.key = own.config.key_at(each.where);
      out.push_back(std::move(each));
    }
  }
}

void put_worst_first(std::vector<Finding>& findings) {
  for (Finding& each : findings) {
    std::ranges::sort(each.switches, natural_less);
    std::ranges::sort(each.ports, natural_less);
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return std::tuple(each.severity != Severity::error, row_of(each.rule),
                      -std::ssize(each.switches), -std::ssize(each.ports));
  });
}

}  // namespace

FabricAudit audit_fabric(Fabric& fabric, std::span<const Document> hosts, Flags& flags) {
  const size_t count = fabric.switches.size();
  FabricAudit audit{{}, std::vector<Draft>(count), std::vector<std::string>(count)};
  ClassPaths paths(fabric, traffic_of_hosts(hosts, flags));
  std::vector<Findings> by_switch(count);
  std::vector<Flags> asked(count, flags);
  os::for_each_on_all_cores(count, [&](size_t device) {
    Switch& own = fabric.switches[device];
    const auto place = [&](const std::string& port) { return own.place_of(port); };
    try {
      paths.add_switch(device, audit_sonic(own.config, hosts, place, asked[device],
                                           by_switch[device], audit.notes[device]));
    } catch (const InputError& error) {
      audit.errors[device] = error.what();
      by_switch[device] = {};
    }
  });
  for (const Flags& each : asked) flags.add_uses(each);
  Causes causes(count);
  std::vector<Finding> findings;
  std::vector<size_t> faults(count);
  std::ranges::transform(by_switch, faults.begin(),
                         [](const Findings& own) { return own.all().size(); });
  find_outliers(fabric, faults, causes);
  audit_links(fabric, causes);
  place_own_findings(fabric, by_switch, causes, findings);
  paths.audit(causes, findings);
  for (size_t device = 0; device < count; ++device) {
    for (Cause& cause : causes.of(device)) {
      if (audit.errors[device].empty()) findings.push_back(std::move(cause.finding));
    }
  }
  audit.findings = join_like_findings(std::move(findings), count);
  for (const std::vector<Finding>* more : {&fabric.doubts, &fabric.repeats})
    audit.findings.insert(audit.findings.end(), more->begin(), more->end());
  put_worst_first(audit.findings);
  return audit;
}

}  // namespace weir::formats::fabric
