#include "weir/formats/audit/finding.h"

#include <algorithm>
#include <utility>

namespace weir::formats {

void Findings::add(Finding finding, const std::string& port) {
  // A fabric of unlike links would otherwise have a finding for each.
  constexpr ptrdiff_t kMostOfARule = 20;
  auto same = std::ranges::find_if(findings_, [&](const Finding& other) {
    // Switches' pools differ a little, by their ports.
    const bool is_one_setting =
        finding.rule == Rule::pause_before_mark && other.where.text() == finding.where.text();
    return other.problem == finding.problem &&
           (is_one_setting || (other.arithmetic == finding.arithmetic && other.fix == finding.fix));
  });
  if (same == findings_.end()) {
    const auto is_like = [&](const Finding& other) {
      return other.rule == finding.rule && other.severity == finding.severity;
    };
    if (std::ranges::count_if(findings_, is_like) == kMostOfARule) {
      cut_short_.insert(finding.rule);
      return;
    }
    same = findings_.insert(same, std::move(finding));
  }
  if (!port.empty() && (same->ports.empty() || same->ports.back() != port))
    same->ports.push_back(port);
}

void Findings::add_variant(const std::string& name, const Findings& its) {
  for (const Finding& finding : its.all()) {
    const auto same = std::ranges::find_if(findings_, [&](const Finding& other) {
      return other.problem == finding.problem && other.severity == finding.severity &&
             other.where.text() == finding.where.text();
    });
    if (same == findings_.end()) {
      findings_.emplace_back(finding).variants = {name};
    } else if (!same->variants.empty() && same->variants.back() != name) {
      same->variants.push_back(name);
    }
  }
}

}  // namespace weir::formats
