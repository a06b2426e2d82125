#include "weir/formats/export/bundle/ticket.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>

#include "weir/core/counted.h"

namespace weir::formats::bundle {
namespace {

// For prose and cells. Only Weir's own code spans keep their meaning, and those hold none of these.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (std::string_view("\\|*<>[]&").find(c) != std::string_view::npos) out += '\\';
    out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return out;
}

std::string value_text(const sonic::Json& config, const sonic::Json::json_pointer& place) {
  if (!config.contains(place)) return "none";
  if (!config[place].is_object()) return sonic::text_of(config[place]);
  std::vector<std::string> fields;
  for (const auto& field : config[place].items())
    fields.push_back(field.value().is_object() ? field.key()
                                               : field.key() + ' ' + sonic::text_of(field.value()));
  return some_of(fields, 8);
}

// Ports' rows that change alike are one line.
void write_changes(const fabric::Fabric& fabric, const FabricChange& change, Draft& out) {
  struct Where {
    std::vector<std::string> switches;
    std::set<std::string> ports;
  };
  std::map<std::array<std::string, 3>, Where> lines;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    const SwitchPatch& patch = change.patches[device];
    const fabric::Switch& own = fabric.switches[device];
    std::set<std::string> places;
    for (const sonic::Json& operation : sonic::Json::diff(patch.before, patch.after)) {
      sonic::Json::json_pointer place(operation["path"].get<std::string>());
      while (std::ranges::count(place.to_string(), '/') > 3) place = place.parent_pointer();
      if (!places.insert(place.to_string()).second) continue;
      std::vector<std::string> steps;
      boost::split(steps, place.to_string(), boost::is_any_of("/"));
      steps.resize(4);
      const std::string port = steps[2].substr(0, steps[2].find('|'));
      const bool is_of_port = own.config.has_port(port);
      const std::string key = steps[1] + (steps[2].empty() ? "" : "|") +
                              (is_of_port ? "<port>" + steps[2].substr(port.size()) : steps[2]) +
                              (steps[3].empty() ? "" : '.' + steps[3]);
      Where& where = lines[{key, value_text(patch.before, place), value_text(patch.after, place)}];
      if (where.switches.empty() || where.switches.back() != own.name)
        where.switches.push_back(own.name);
      if (is_of_port) where.ports.insert(port);
    }
  }
  if (lines.empty()) return;
  out.line("\n## What changes\n\n| Setting | From | To | Where |\n|---|---|---|---|");
  for (const auto& [line, where] : lines) {
    std::vector<std::string> ports(where.ports.begin(), where.ports.end());
    std::ranges::sort(ports, natural_less);
    out.line("| {} | {} | {} | {}{} |", escaped(line[0]), escaped(line[1]), escaped(line[2]),
             where.switches.size() == fabric.switches.size() ? "Every switch"
                                                             : some_of(where.switches, 8),
             ports.empty() ? "" : ": " + escaped(some_of(ports)));
  }
}

void write_why_ports_go_down(const fabric::Fabric& fabric, const FabricChange& change, Draft& out) {
  std::map<std::string, std::vector<std::string>> switches_by_reason;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    for (const std::string& why : change.patches[device].why_taken_down)
      switches_by_reason[why].push_back(fabric.switches[device].name);
  }
  if (switches_by_reason.empty()) return;
  out.line(
      "\nA port goes down and up to move to another profile. These profiles are split in two:\n");
  for (const auto& [why, switches] : switches_by_reason)
    out.line("- On {}, {}", some_of(switches), escaped(why));
}

void write_steps(const fabric::Fabric& fabric, const std::vector<Step>& steps, Draft& out) {
  out.line(
      "\n## Steps\n\nOn each switch of a step, run `sudo config apply-patch NAME.patch.json`. "
      "Before the next step, see that\n"
      "`show pfc counters` and `show queue counters` have no new pauses or drops. "
      "After the last, run `sudo config save -y` on each.\n\n"
      "| Step | Where | Effect on traffic |\n|---|---|---|");
  for (size_t i = 0; i < steps.size(); ++i) {
    std::vector<std::string> names(steps[i].switches.size());
    std::ranges::transform(steps[i].switches, names.begin(),
                           [&](size_t device) { return fabric.switches[device].name; });
    out.line(
        "| {} | {} | {} |", i + 1,
        names.empty() ? "The hosts: `weir agent policy hosts.yaml`" : some_of(names, names.size()),
        steps[i].disturbance.empty() ? "None" : escaped(steps[i].disturbance));
  }
  out.line(
      "\n## To roll back\n\nTake the steps in reverse, with `NAME.rollback.json` and the hosts' "
      "earlier policy. "
      "A rollback disturbs traffic as its patch does.\nEach patch and rollback fits only the "
      "configuration that it was made from.");
}

void write_findings(std::string_view title, const std::vector<Finding>& findings, bool with_fix,
                    Draft& out) {
  if (findings.empty()) return;
  out.line("\n{}\n", title);
  for (const Finding& each : findings) {
    out.line("- {} on {}{}{}: {}{}", each.severity_name(), some_of(each.switches),
             each.ports.empty() ? "" : ", at ", escaped(some_of(each.ports)), escaped(each.problem),
             with_fix ? ". Fix: " + escaped(each.fix) : "");
  }
}

std::string headline_of(const fabric::Fabric& fabric, const FabricChange& change,
                        const std::vector<Step>& steps, const AuditOfChange& audit) {
  const auto patched =
      static_cast<size_t>(std::ranges::count(change.patches, false, &SwitchPatch::is_empty));
  if (patched == 0)
    return fmt::format("All {} are as the policy has them already.",
                       counted(fabric.switches.size(), "switch", "es"));
  const auto disturbing = static_cast<size_t>(
      std::ranges::count_if(steps, [](const Step& step) { return !step.disturbance.empty(); }));
  return fmt::format(
      "{} of {} {}, in {}. {}{}", patched, counted(fabric.switches.size(), "switch", "es"),
      patched == 1 ? "changes" : "change", counted(steps.size(), "step"),
      disturbing == 0 ? "No step disturbs traffic."
                      : counted(disturbing, "step") +
                            (disturbing == 1 ? " disturbs traffic." : " disturb traffic."),
      audit.added.empty()
          ? ""
          : " The audit has " + counted(audit.added.size(), "new finding") + " after it.");
}

}  // namespace

Ticket write_ticket(const fabric::Fabric& fabric, const FabricChange& change,
                    const std::vector<Step>& steps, const AuditOfChange& audit,
                    const Draft& notes) {
  const std::string headline = headline_of(fabric, change, steps, audit);
  Draft out;
  out.line("# A change to the fabric's QoS\n\n{}", headline);
  if (change.adds_pauses || change.removes_pauses)
    out.line(
        "\nIt changes which packets PFC protects. Until the last step the two ends of a link may "
        "disagree on that,\nand RoCE may be dropped there under load.");
  write_changes(fabric, change, out);
  write_why_ports_go_down(fabric, change, out);
  if (steps.size() > 1) write_steps(fabric, steps, out);
  out.line("\n## Audit");
  if (audit.added.empty() && audit.remaining.empty())
    out.line("\n`weir check` finds nothing in the patched configurations.");
  write_findings("The change brings these findings:", audit.added, true, out);
  write_findings("It mends these:", audit.mended, false, out);
  write_findings("It leaves these as they are:", audit.remaining, true, out);
  out.line("\n## Notes\n");
  for (const Note& note : notes.notes) out.line("- {}: {}", note.kind, escaped(note.text));
  return {headline, out.text};
}

}  // namespace weir::formats::bundle
