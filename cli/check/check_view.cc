#include "weir/cli/check/check_view.h"

#include "weir/json/json.h"

namespace weir::cli {
namespace {

constexpr int kCheckFormat = 1;

std::string_view heading_of(const formats::Note& note) {
  return note.kind == "omitted" ? "not checked" : note.kind;
}

}  // namespace

void print_as_text(const Checked& checked) {
  const std::string name = formats::some_of(checked.files);
  if (!checked.is_valid) return fmt::print(stderr, "weir: {}\n", checked.summary);
  for (const std::string& warning : checked.warnings)
    fmt::print(stderr, "warning: {}: {}\n", name, warning);
  fmt::print("{}: {}\n", name, checked.summary);
  for (const formats::Finding& finding : checked.findings) {
    fmt::print("{}: {}: {} [{}]\n", finding.where.text(), finding.severity_name(), finding.problem,
               finding.rule_name());
    if (!finding.ports.empty()) fmt::print("    on   {}\n", formats::some_of(finding.ports));
    if (!finding.variants.empty())
      fmt::print("    in   the variant{} {}\n", finding.variants.size() > 1 ? "s" : "",
                 formats::some_of(finding.variants));
    fmt::print("    why  {}\n    fix  {}\n", finding.arithmetic, finding.fix);
  }
  for (const formats::Note& note : checked.notes.notes)
    fmt::print("  {}: {}\n", heading_of(note), note.text);
  std::fflush(stdout);
}

void print_as_json(const std::vector<Checked>& all, bool has_passed) {
  Json inputs = Json::array();
  Json findings = Json::array();
  for (const Checked& checked : all) {
    Json notes = Json::array();
    for (const std::string& warning : checked.warnings)
      notes.push_back({{"kind", "warning"}, {"text", warning}});
    for (const formats::Note& note : checked.notes.notes)
      notes.push_back({{"kind", heading_of(note)}, {"text", note.text}});
    inputs.push_back({{"files", checked.files},
                      {"valid", checked.is_valid},
                      {checked.is_valid ? "summary" : "error", checked.summary},
                      {"notes", notes}});
    for (const formats::Finding& finding : checked.findings) {
      findings.push_back({{"rule", finding.rule_name()},
                          {"severity", finding.severity_name()},
                          {"file", *finding.where.source},
                          {"line", finding.where.line},
                          {"ports", finding.ports},
                          {"variants", finding.variants},
                          {"problem", finding.problem},
                          {"arithmetic", finding.arithmetic},
                          {"fix", finding.fix}});
    }
  }
  const Json whole{
      {"format", kCheckFormat}, {"passed", has_passed}, {"inputs", inputs}, {"findings", findings}};
  fmt::print("{}\n", whole.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace weir::cli
