#include <fmt/format.h>

#include "weir/cli/common/force_option.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/cli/study/commands.h"
#include "weir/cli/study/study_tables.h"
#include "weir/cli/study/sweep_options.h"
#include "weir/experiments/compare/comparison.h"
#include "weir/experiments/report/page.h"
#include "weir/formats/document.h"
#include "weir/formats/stress.h"
#include "weir/formats/yaml/node.h"
#include "weir/os/files.h"

namespace weir::cli {
namespace {

constexpr int kMostPolicies = 32;

// An empty path stands for the scenario's own.
std::vector<std::string> name_policies(const Arguments& files) {
  const auto stem = [](const std::string& file) {
    return file.empty() ? "the scenario's policy" : std::filesystem::path(file).stem().string();
  };
  std::vector<std::string> names;
  for (auto file = files.begin(); file != files.end(); ++file) {
    const bool is_ambiguous = std::ranges::any_of(files, [&](const std::string& other) {
      return other != *file && stem(other) == stem(*file);
    });
    const auto earlier = std::count(files.begin(), file, *file);
    names.push_back((is_ambiguous ? *file : stem(*file)) +
                    (earlier == 0 ? "" : fmt::format(" #{}", earlier + 1)));
  }
  return names;
}

// Of a copy of an imported fabric only the policy is taken, so "safe" would not cover the rest.
void require_same_buffers(const std::string& scenario, const std::string& policy) {
  const formats::Document own = formats::parse_document(formats::SourceFile::read(policy));
  if (!own.has_topology()) return;
  const Scenario fabric = formats::load_fabric(scenario).scenario;
  if (own.scenario.memory != fabric.memory ||
      own.scenario.memory_by_switch != fabric.memory_by_switch ||
      own.scenario.topology.port_count() != fabric.topology.port_count())
    throw InputError(
        fmt::format("{} has other buffers or links than {}, and only its policy would be tried; "
                    "compare fabrics as `variants` that set `topology`",
                    policy, scenario));
}

std::vector<formats::LoadedVariant> load_policies(const Parsed& parsed) {
  Arguments policies(parsed.files.begin() + 1, parsed.files.end());
  if (policies.size() == 1) policies.insert(policies.begin(), "");
  const std::vector<std::string> names = name_policies(policies);
  std::vector<formats::LoadedVariant> candidates;
  for (size_t i = 0; i < policies.size(); ++i) {
    Arguments overrides = overrides_of(parsed);
    if (!policies[i].empty())
      overrides.insert(overrides.begin(), "policy=" + formats::quoted_yaml(policies[i]));
    candidates.push_back({names[i], formats::load_scenario(parsed.files.front(), overrides)});
    if (parsed.has("stress") && !policies[i].empty())
      require_same_buffers(parsed.files.front(), policies[i]);
  }
  return candidates;
}

experiments::Plan plan_comparison(const Parsed& parsed) {
  const bool has_policies = parsed.files.size() > 1;
  std::vector<formats::LoadedVariant> candidates =
      has_policies ? load_policies(parsed)
                   : formats::load_variants(parsed.files.front(), overrides_of(parsed));
  if (candidates.size() < 2)
    throw InputError(
        "there is nothing to compare; give a policy file after the scenario, or give the scenario "
        "two `variants`");
  std::vector<std::string> names(candidates.size());
  std::ranges::transform(candidates, names.begin(), &formats::LoadedVariant::name);
  experiments::Design design{std::filesystem::path(parsed.files.front()).filename(),
                             {{has_policies ? "policy" : "variant", names}},
                             seed_count(parsed),
                             true,
                             parsed.has("paired"),
                             parsed.has("disjoint-seeds")};
  for (formats::LoadedVariant& each : candidates) {
    if (!parsed.has("stress")) break;
    formats::StressedScenario stressed = formats::with_stress(each.loaded, parsed.list("stress"));
    if (!design.stress.empty() && design.stress != stressed.description)
      throw InputError(
          "these variants differ in their hosts or links; name each place, as in --stress "
          "incast=h0");
    design.stress = std::move(stressed.description);
    each.loaded = std::move(stressed.loaded);
  }
  if (design.seeds < 2)
    throw InputError("one seed gives no confidence interval; use --seeds 2 or more");
  if (design.is_paired && design.has_disjoint_seeds)
    throw InputError("--paired ranks policies seed by seed; leave out --disjoint-seeds");
  experiments::EngineRequest engine = engine_request(parsed);
  if (design.is_paired && !engine.engine)
    engine.engine = formats::EngineKind::ns3;  // as `weir run`
  return experiments::make_plan(design, engine, [&](size_t setting) {
    if (design.is_paired) require_lab_support(candidates[setting].loaded.scenario);
    return candidates[setting].loaded;
  });
}

}  // namespace

ExitStatus compare_command(const Command& self, const Arguments& arguments) {
  po::options_description options = sweep_options(10);
  options.add_options()("output,o", text_value("DIR"), "keep the runs and a report here")(
      "paired", "also run each in the lab, and say whether it ranks them as ns-3 does; needs root")(
      "disjoint-seeds", "give each policy or variant seeds of its own")(
      "stress", po::value<Arguments>()->value_name("KIND[=PLACE]"),
      "add an incast, a slow-receiver, a link-down or all three to the job, and say whether the "
      "change is safe; may be repeated");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1 + kMostPolicies);
  if (!parsed) return ExitStatus::done;
  const experiments::Executor executor = executor_of(*parsed);
  const experiments::Plan plan = plan_comparison(*parsed);
  if (plan.design.is_paired) require_lab_machine();
  std::optional<os::TemporaryFolder> scratch;
  if (!parsed->has("output")) {
    if (parsed->text("executor") != "local" || !parsed->options["keep"].defaulted())
      throw InputError("--executor and --keep need a folder; give -o DIR");
    scratch.emplace("weir-");
  }
  experiments::Sweep sweep(scratch ? scratch->path() : output_folder(*parsed),
                           !scratch && keeps_details(*parsed), force_of(*parsed, !scratch));
  const experiments::SweepResults results = sweep.run(plan, executor, restores_details(*parsed));
  if (!scratch) sweep.write_report(results);

  const experiments::Comparison comparison = experiments::compare_policies(results);
  return print_verdict(
      comparison.verdict, comparison_tables(results, comparison),
      scratch ? "Add -o DIR to keep the runs and get a report."
              : fmt::format("See {} for plots and every figure.",
                            (output_folder(*parsed) / experiments::kReportFile).string()));
}

}  // namespace weir::cli
