#include "weir/cli/check/check_view.h"

#include <algorithm>
#include <map>

#include "weir/cli/common/printable.h"
#include "weir/experiments/report/report.h"
#include "weir/experiments/wording.h"
#include "weir/json/json.h"

namespace weir::cli {
namespace {

constexpr int kCheckFormat = 1;

std::string_view heading_of(const formats::Note& note) {
  return note.kind == "omitted" ? "not checked" : note.kind;
}

void print_finding(const formats::Finding& finding) {
  fmt::print("{}: {}: {} [{}]\n", finding.where.text(), finding.severity_name(), finding.problem,
             finding.rule_name());
  const std::string switches = formats::some_of(finding.switches);
  const std::string ports = formats::some_of(finding.ports);
  if (!switches.empty() || !ports.empty())
    fmt::print("    on   {}{}{}\n", switches, switches.empty() || ports.empty() ? "" : ": ", ports);
  if (!finding.variants.empty())
    fmt::print("    in   the variant{} {}\n", finding.variants.size() > 1 ? "s" : "",
               formats::some_of(finding.variants));
  if (!finding.key.empty()) fmt::print("    key  {}\n", printable(finding.key));
  fmt::print("    why  {}\n", printable(finding.arithmetic));
  if (!finding.consequence.empty()) fmt::print("    so   {}\n", finding.consequence);
  fmt::print("    fix  {}\n", printable(finding.fix));
}

void print_input(const Checked& checked) {
  const std::string name = formats::some_of(checked.files);
  if (!checked.is_valid) return fmt::print(stderr, "weir: {}\n", checked.summary);
  if (!checked.switch_name.empty()) return;
  for (const std::string& warning : checked.warnings)
    fmt::print(stderr, "warning: {}: {}\n", name, warning);
  fmt::print("{}: {}\n", name, checked.summary);
  for (const formats::Finding& finding : checked.findings) print_finding(finding);
  for (const formats::Note& note : checked.notes.notes)
    fmt::print("  {}: {}\n", heading_of(note), note.text);
}

// Each once, with the switches that have it unless all do. What was not checked comes first.
std::vector<std::string> notes_of_fabric(const std::vector<Checked>& all,
                                         const CheckedFabric& fabric) {
  constexpr size_t kMostNotes = 20;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>, std::greater<>>
      having;
  for (const Checked& checked : all) {
    for (const formats::Note& note : checked.notes.notes) {
      if (!checked.switch_name.empty())
        having[{heading_of(note), note.text}].push_back(checked.switch_name);
    }
  }
  std::vector<std::string> lines;
  if (fabric.links == 0)
    lines.emplace_back("not checked: the links, for want of DEVICE_NEIGHBOR or a list of them");
  for (const auto& [note, switches] : having) {
    lines.push_back(fmt::format(
        "{}: {}{}", note.first, note.second,
        switches.size() == fabric.switches ? "" : " (" + formats::some_of(switches) + ')'));
  }
  if (const size_t count = lines.size(); count > kMostNotes) {
    lines.resize(kMostNotes);
    lines.push_back(fmt::format("and {} more notes, which --json has", count - kMostNotes));
  }
  return lines;
}

// `subject` is what was audited.
std::string headline_of(const std::vector<Checked>& all, const std::string& subject,
                        const std::vector<formats::Finding>& findings) {
  using experiments::counted;
  const auto errors = static_cast<size_t>(
      std::ranges::count(findings, formats::Severity::error, &formats::Finding::severity));
  const auto unread = static_cast<size_t>(std::ranges::count(all, false, &Checked::is_valid));
  return fmt::format(
      "{}{}: {}.",
      unread == 0 ? ""
                  : counted(unread, "input") + " could not be read, so the audit is not whole. ",
      subject,
      findings.empty()
          ? "nothing was found"
          : counted(errors, "error") + " and " + counted(findings.size() - errors, "warning"));
}

std::string subject_of(const CheckedFabric& fabric) {
  using experiments::counted;
  return fmt::format("A fabric of {}, {} and {}", counted(fabric.switches, "switch", "es"),
                     counted(fabric.hosts, "host"), counted(fabric.links, "link"));
}

void print_fabric(const std::vector<Checked>& all, const CheckedFabric& fabric) {
  fmt::print("{}\n", headline_of(all, subject_of(fabric), fabric.findings));
  for (const formats::Finding& finding : fabric.findings) {
    fmt::print("\n");
    print_finding(finding);
  }
  if (!fabric.findings.empty()) fmt::print("\n");
  for (const std::string& note : notes_of_fabric(all, fabric)) fmt::print("  {}\n", note);
}

Json as_json(const formats::Finding& finding) {
  return {{"rule", finding.rule_name()},        {"severity", finding.severity_name()},
          {"file", *finding.where.source},      {"line", finding.where.line},
          {"switches", finding.switches},       {"ports", finding.ports},
          {"variants", finding.variants},       {"key", finding.key},
          {"problem", finding.problem},         {"arithmetic", finding.arithmetic},
          {"consequence", finding.consequence}, {"fix", finding.fix}};
}

}  // namespace

void print_as_text(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric) {
  for (const Checked& checked : all) {
    print_input(checked);
    std::fflush(stdout);
  }
  if (fabric) print_fabric(all, *fabric);
}

std::string as_page(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric,
                    ExitStatus status) {
  std::vector<formats::Finding> findings;
  std::vector<std::string> notes;
  if (fabric) {
    findings = fabric->findings;
    notes = notes_of_fabric(all, *fabric);
  }
  experiments::Verdict verdict{status};
  for (const Checked& checked : all) {
    findings.insert(findings.end(), checked.findings.begin(), checked.findings.end());
    verdict.warnings.insert(verdict.warnings.end(), checked.warnings.begin(),
                            checked.warnings.end());
    if (!checked.is_valid) verdict.problems.push_back(checked.summary);
    for (const formats::Note& note : checked.notes.notes) {
      if (checked.switch_name.empty())
        notes.push_back(fmt::format("{}: {} ({})", heading_of(note), note.text,
                                    formats::some_of(checked.files)));
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &formats::Finding::severity);
  verdict.sentence = headline_of(
      all, fabric ? subject_of(*fabric) : experiments::counted(all.size(), "input"), findings);
  verdict.has_caveat = !findings.empty();
  return experiments::audit_report("Audit", verdict, findings, notes);
}

void print_as_json(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric,
                   bool has_passed) {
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
    for (const formats::Finding& finding : checked.findings) findings.push_back(as_json(finding));
  }
  Json whole{{"format", kCheckFormat}, {"passed", has_passed}, {"inputs", inputs}};
  if (fabric) {
    whole["fabric"] = {
        {"switches", fabric->switches}, {"hosts", fabric->hosts}, {"links", fabric->links}};
    for (const formats::Finding& finding : fabric->findings) findings.push_back(as_json(finding));
  }
  whole["findings"] = std::move(findings);
  fmt::print("{}\n", whole.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace weir::cli
