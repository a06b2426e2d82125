#include <fmt/format.h>

#include "weir/experiments/report/blocks.h"
#include "weir/experiments/report/report.h"
#include "weir/formats/convert/conversion.h"

namespace weir::experiments {

std::string audit_report(const std::string& title, const Verdict& verdict,
                         std::span<const formats::Finding> findings,
                         const std::vector<std::string>& notes) {
  constexpr size_t kMostInFinding = 16;
  report::Blocks sections;
  for (const auto& [severity, heading] : {std::pair(formats::Severity::error, "Errors"),
                                          std::pair(formats::Severity::warning, "Warnings")}) {
    report::Rows rows{
        {"problem", "switches", "ports", "variants", "why", "so", "fix", "key", "source", "rule"}};
    for (const formats::Finding& each : findings) {
      if (each.severity != severity) continue;
      rows.push_back({each.problem, formats::some_of(each.switches, kMostInFinding),
                      formats::some_of(each.ports), formats::some_of(each.variants, kMostInFinding),
                      each.arithmetic, each.consequence, each.fix, each.key, each.where.text(),
                      std::string(each.rule_name())});
    }
    sections.push_back(report::section(heading, "", {report::records(heading, rows)}));
  }
  report::Blocks paragraphs(notes.size());
  std::ranges::transform(notes, paragraphs.begin(), report::paragraph);
  sections.push_back(report::section("Notes", "", std::move(paragraphs)));
  return report::page(title, verdict,
                      findings.empty() ? "" : "The worst: " + findings.front().problem + '.',
                      std::move(sections));
}

}  // namespace weir::experiments
