#include <algorithm>

#include "weir/cli/check/check_algorithm.h"
#include "weir/cli/check/check_variants.h"
#include "weir/cli/check/check_view.h"
#include "weir/cli/check/commands.h"
#include "weir/cli/common/force_option.h"
#include "weir/cli/common/scenario_options.h"
#include "weir/cli/convert/conversion_options.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/wording.h"
#include "weir/formats/audit/audit.h"
#include "weir/formats/fabric/audit/fabric_audit.h"
#include "weir/formats/scenario/variants.h"
#include "weir/formats/sonic/switches.h"
#include "weir/os/cores.h"

namespace weir::cli {
namespace {

using experiments::counted;
using formats::Document;

constexpr auto kCheckFacts = std::to_array<FactOption>({
    {"rate", "RATE", "of the links, where the files have none"},
    {"cable", "METRES", "the cables' length, where the files have none"},
    {"buffer", "SIZE", "the switch's memory, for a policy or for SONiC's pools"},
    {"radix", "N", "the switch's number of ports, for a policy"},
    {"ports", "A,B", "SONiC: check only these ports, and each switch by itself"},
    {"hosts", "A,B", "SONiC: take these neighbours for hosts"},
    {"switches", "A,B", "SONiC: take these neighbours for switches, whose files are missing"},
    {"roce-dscp", "N", "SONiC: what the hosts mark RoCE with, if not 26"},
    {"cnp-dscp", "N", "SONiC: what the hosts mark CNPs with, if not 48"},
});

std::string describe(const Document& document) {
  const Scenario& scenario = document.scenario;
  const std::string hosts = counted(scenario.topology.host_count(), "host");
  const std::string switches = counted(scenario.topology.switch_count(), "switch", "es");
  const std::string classes = counted(scenario.policy.classes.size(), "class", "es");
  const std::string workloads = counted(scenario.workloads.size(), "workload");
  switch (document.kind) {
    case Document::Kind::scenario:
      return fmt::format("a valid scenario with {}, {}, {} and {}", hosts, switches, classes,
                         workloads);
    case Document::Kind::policy:
      return "a valid policy with " + classes;
    case Document::Kind::topology:
      return fmt::format("a valid part of a scenario, with {} and {}; it needs workloads to run",
                         hosts, switches);
    case Document::Kind::workloads:
      return fmt::format("a valid part of a scenario, with {}; it needs a topology to run",
                         workloads);
    case Document::Kind::calibration:
      return "a valid calibration";
    default:
      return "a valid distribution of sizes";
  }
}

std::string describe(const formats::sonic::ConfigDb& config) {
  return "a SONiC configuration with " + counted(config.ports().size(), "port");
}

// A file, as one of these three.
struct Input {
  std::string path;
  formats::fabric::FabricFiles sonic;
  std::optional<formats::SourceFile> document;
  std::string error;
};

std::vector<Input> read_inputs(const Arguments& paths) {
  std::vector<Input> inputs(paths.size());
  os::for_each_on_all_cores(paths.size(), [&](size_t i) {
    Input& own = inputs[i];
    own.path = paths[i];
    try {
      formats::SourceFile file = formats::SourceFile::read(own.path);
      if (!own.sonic.add(file)) own.document = std::move(file);
    } catch (const InputError& error) {
      own.error = error.what();
    }
  });
  return inputs;
}

class Checker {
 public:
  explicit Checker(const Parsed& parsed)
      : flags_(flags_of(parsed, kCheckFacts)), overrides_(overrides_of(parsed)) {
    for (const std::string& rule : parsed.list("ignore"))
      ignored_.insert(formats::kRuleNames[choose("rule", rule, formats::kRuleNames)]);
    for (Input& input : read_inputs(formats::fabric::expand_folders(parsed.files))) {
      sonic_.add(std::move(input.sonic));
      if (!input.error.empty()) all_.push_back({{input.path}, input.error, false});
      if (input.document)
        attempt({input.path}, [&](Checked& checked, formats::Findings& found) {
          check_document(*input.document, checked, found);
        });
    }
    if (sonic_.is_fabric() && !parsed.has("ports")) {
      check_fabric();
    } else {
      for (auto& of_one : formats::sonic::group_by_switch(sonic_.take_fragments(), flags_))
        check_switch(std::move(of_one));
    }
    if (!std::ranges::all_of(all_, &Checked::is_valid)) return;
    flags_.refuse_unused();
    if (!overrides_.empty() && !has_documents_)
      throw InputError("--set and --seed are for scenarios; remove them");
  }

  const std::vector<Checked>& all() const { return all_; }
  const std::optional<CheckedFabric>& fabric() const { return fabric_; }

 private:
  template <class Work>
  void attempt(std::vector<std::string> files, const Work& work) {
    Checked checked{std::move(files)};
    formats::Findings found;
    try {
      work(checked, found);
    } catch (const InputError& error) {
      checked = {checked.files, error.what(), false};
    }
    std::ranges::copy_if(found.all(), std::back_inserter(checked.findings),
                         [&](const formats::Finding& finding) {
                           return checked.is_valid && !ignored_.contains(finding.rule_name());
                         });
    for (const formats::Rule rule : found.cut_short()) {
      const std::string_view name = formats::kRuleNames[static_cast<size_t>(rule)];
      if (checked.is_valid && !ignored_.contains(name))
        checked.notes.ignored(fmt::format("more findings of {} than can be listed", name));
    }
    std::ranges::stable_sort(checked.findings, std::greater(), &formats::Finding::severity);
    all_.push_back(std::move(checked));
  }

  void check_document(const formats::SourceFile& file, Checked& checked, formats::Findings& found) {
    Document document = formats::parse_document(file, overrides_);
    has_documents_ = true;
    checked.summary = describe(document);
    checked.warnings = document.scenario.warnings;
    check_own_algorithm(document.scenario.policy, checked);
    formats::audit_document(document, flags_, found, checked.notes);
    if (document.kind == Document::Kind::scenario && document.tree.find("variants") != nullptr &&
        !formats::names_a_variant(overrides_))
      check_variants(file, overrides_, flags_, checked, found);
    if (document.has_own_policy) policies_.push_back(std::move(document));
  }

  void check_switch(std::vector<formats::sonic::Fragment> fragments) {
    std::vector<std::string> names(fragments.size());
    std::ranges::transform(fragments, names.begin(), &formats::sonic::Fragment::name);
    attempt(names, [&](Checked& checked, formats::Findings& found) {
      formats::sonic::ConfigDb config(std::move(fragments));
      const std::string name = formats::fabric::as_node_name(config.whole().metadata("hostname"));
      const auto place = [&](const std::string& port) { return PortPlace{name, port, {}}; };
      formats::audit_sonic(config, policies_, place, flags_, found, checked.notes);
      checked.summary = describe(config);
    });
  }

  void check_fabric() {
    formats::fabric::Fabric fabric = formats::fabric::read_fabric(
        std::move(sonic_), flags_, [&](const Arguments& files, const InputError& error) {
          all_.push_back({files, error.what(), false});
        });
    formats::fabric::FabricAudit audit = formats::fabric::audit_fabric(fabric, policies_, flags_);
    for (size_t i = 0; i < fabric.switches.size(); ++i) {
      const formats::fabric::Switch& own = fabric.switches[i];
      const bool is_valid = audit.errors[i].empty();
      all_.push_back({.files = own.files,
                      .summary = is_valid ? describe(own.config) : audit.errors[i],
                      .is_valid = is_valid,
                      .notes = std::move(audit.notes[i]),
                      .switch_name = own.name});
    }
    std::erase_if(audit.findings, [&](const formats::Finding& finding) {
      return ignored_.contains(finding.rule_name());
    });
    fabric_ = {fabric.switches.size(), fabric.hosts().size(), fabric.link_count(),
               std::move(audit.findings)};
  }

  formats::Flags flags_;
  Arguments overrides_;
  std::set<std::string_view> ignored_;
  bool has_documents_ = false;
  std::vector<Document> policies_;
  formats::fabric::FabricFiles sonic_;
  std::optional<CheckedFabric> fabric_;
  std::vector<Checked> all_;
};

}  // namespace

ExitStatus check_command(const Command& self, const Arguments& arguments) {
  po::options_description options = override_options();
  options.add_options()("json", "print JSON")("strict", "fail on warnings too")(
      "ignore", po::value<Arguments>()->value_name("RULE"),
      "leave out this rule's findings; may be repeated");
  options.add_options()("output,o", text_value("FILE.html"), "also write the findings as a page");
  add_force_option(options);
  add_facts(options, kCheckFacts);
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "file");
  if (!parsed) return ExitStatus::done;
  const os::Force force = force_of(*parsed, parsed->has("output"));
  std::optional<os::OutputFile> page;
  if (const std::optional<std::string> output = parsed->text("output")) {
    check_output(*output, parsed->files);
    page.emplace(*output, experiments::report_kind(), force);
  }
  const Checker checker(*parsed);

  ExitStatus status = ExitStatus::done;
  const auto fails = [&](const formats::Finding& finding) {
    return finding.severity == formats::Severity::error || parsed->has("strict");
  };
  for (const Checked& checked : checker.all()) {
    if (status == ExitStatus::done && std::ranges::any_of(checked.findings, fails))
      status = ExitStatus::check_failed;
    if (!checked.is_valid) status = ExitStatus::bad_input;
  }
  const std::optional<CheckedFabric>& fabric = checker.fabric();
  if (status == ExitStatus::done && fabric && std::ranges::any_of(fabric->findings, fails))
    status = ExitStatus::check_failed;
  if (parsed->has("json")) {
    print_as_json(checker.all(), fabric, status == ExitStatus::done);
  } else {
    print_as_text(checker.all(), fabric);
  }
  if (page) page->write(as_page(checker.all(), fabric, status));
  return status;
}

}  // namespace weir::cli
