#include "weir/formats/fabric/audit/cause.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace weir::formats::fabric {

Cause* Causes::find(size_t device, const std::string& port, const Aspects& aspects,
                    std::string_view link_field) {
  // The narrowest is the likeliest.
  Cause* found = nullptr;
  const auto width = [](const Cause& cause) { return cause.finding.ports.size() - 1; };
  for (Cause& cause : by_device_[device]) {
    const std::vector<std::string>& ports = cause.finding.ports;
    if (std::ranges::find_first_of(cause.aspects, aspects) != cause.aspects.end() &&
        (link_field.empty() || link_field == cause.link_field) &&
        (port.empty() || ports.empty() || std::ranges::count(ports, port) != 0) &&
        (found == nullptr || width(cause) < width(*found)))
      found = &cause;
  }
  return found;
}

Cause* Causes::find_at(size_t device, const Location& where) {
  for (Cause& cause : by_device_[device]) {
    if (std::ranges::count(cause.places, where) != 0) return &cause;
  }
  return nullptr;
}

void explain(Cause& cause, const Finding& symptom) {
  Finding& own = cause.finding;
  if (cause.has_symptom && symptom.severity <= own.severity) return;
  cause.has_symptom = true;
  own.rule = symptom.rule;
  own.severity = std::max(own.severity, symptom.severity);
  own.problem = symptom.problem;
  own.arithmetic = symptom.arithmetic + (cause.evidence.empty() ? "" : "; " + cause.evidence);
  own.consequence = symptom.consequence;
}

std::vector<Finding> join_like_findings(std::vector<Finding> findings, size_t switches) {
  constexpr size_t kMostApart = 3;
  std::map<std::tuple<Rule, Severity, std::string, std::string>, std::vector<Finding*>> alike;
  std::vector<const std::vector<Finding*>*> in_order;
  for (Finding& finding : findings) {
    auto& group = alike[{finding.rule, finding.severity, finding.problem, finding.fix}];
    if (group.empty()) in_order.push_back(&group);
    group.push_back(&finding);
  }
  std::vector<Finding> joined;
  for (const std::vector<Finding*>* group : in_order) {
    std::set<std::string> owners;
    std::set<std::string> ports;
    for (const Finding* each : *group) {
      owners.insert(each->switches.begin(), each->switches.end());
      ports.insert(each->ports.begin(), each->ports.end());
    }
    if (owners.size() < std::clamp<size_t>(switches, 2, kMostApart + 1)) {
      for (Finding* each : *group) joined.push_back(std::move(*each));
      continue;
    }
    Finding& all = joined.emplace_back(std::move(*group->front()));
    all.switches.assign(owners.begin(), owners.end());
    all.ports.assign(ports.begin(), ports.end());
  }
  return joined;
}

}  // namespace weir::formats::fabric
