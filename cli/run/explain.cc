#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/cli/common/printable.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/saved_counters.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/experiments/counters/counter_words.h"
#include "weir/experiments/evidence.h"
#include "weir/experiments/explain/advice.h"
#include "weir/experiments/explain/decisions.h"
#include "weir/experiments/explain/faults.h"
#include "weir/experiments/explain/incidents.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/run_record.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/table.h"
#include "weir/formats/text/text.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

constexpr size_t kIncidentsShown = 5;

void check_port(const Topology& topology, const std::string& port) {
  std::vector<std::string> names;
  names.reserve(topology.port_count());
  for (PortId id = 0; id < topology.port_count(); ++id) names.push_back(topology.port_name(id));
  if (std::ranges::count(names, port) != 0) return;
  throw InputError(fmt::format(
      "--port: the run has no port {}; name one by its node and its neighbour, such as {}",
      formats::in_quotes(port), topology.port_name(topology.switch_ports().front())));
}

std::optional<std::string> first_changed_port(const fs::path& folder) {
  std::optional<std::string> port;
  formats::Table::scan(folder / formats::kDecisionsFile, [&](const formats::Table::Row& row) {
    if (!port) port = row.text("port");
  });
  return port;
}

void print_explanation(std::string text, const std::string& next) {
  text.erase(text.find_last_not_of('\n') + 1);
  fmt::print("{}", printable(fmt::format("{}\n\n{}\n", text, next)));
}

}  // namespace

ExitStatus explain_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()(
      "port", text_value("NAME"),
      "only this port's incidents, and each change to its thresholds with its inputs")(
      "all", "every incident that the run kept, not only the worst five");
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "run");
  if (!parsed) return ExitStatus::done;
  const size_t most = parsed->has("all") ? SIZE_MAX : kIncidentsShown;
  const std::optional<std::string> port = parsed->text("port");
  std::optional hold = formats::hold_runs(parsed->files.front());
  const std::vector<formats::StoredRun> runs = formats::read_runs(parsed->files.front());
  if (runs.empty()) {
    hold.reset();
    const experiments::CounterAnalysis analysis(read_counters(
        parsed->files, "run; give the folder that -o named, or one under a sweep's runs/"));
    print_explanation(experiments::explain_counters(analysis, most, port),
                      fmt::format("See {} for plots.", command_to_try("report", parsed->files)));
    return ExitStatus::done;
  }
  if (parsed->files.size() > 1)
    throw InputError(parsed->files.front() + " holds a run; explain it by itself");
  warn_of_changed_files(runs);
  // Of a pair, the lab's; the simulation's is one folder away.
  const fs::path& folder = runs.back().folder;
  const formats::Metrics& metrics = runs.back().metrics;
  const Scenario scenario =
      formats::load_scenario(folder / formats::kScenarioFile, {}, formats::Workloads::may_be_none)
          .scenario;
  if (port) check_port(scenario.topology, *port);

  std::string text;
  if (!metrics.failure().empty()) text += fmt::format("The run failed: {}\n\n", metrics.failure());
  if (const std::optional<std::string> why = experiments::why_nothing_crossed(metrics))
    text += fmt::format("No frame of the workloads crossed the fabric: {}.\n\n", *why);
  text += experiments::explain_incidents(folder, scenario, metrics, most, port);
  if (!port) text += experiments::explain_losses(scenario, metrics);
  text += experiments::explain_faults(folder) + experiments::explain_lab_changes(folder);
  text += experiments::explain_decisions(folder, port);
  const std::string& given = parsed->files.front();
  std::string next = folder == given ? "" : fmt::format("This is the run in {}. ", folder.string());
  next += fmt::format("See {} for plots", command_to_try("report", {given}));
  if (const std::optional<std::string> changed = port ? std::nullopt : first_changed_port(folder)) {
    next += fmt::format(", and {} for a port's changes",
                        command_to_try("explain", {given, "--port", *changed}));
  }
  hold.reset();
  print_explanation(text, next + '.');
  return ExitStatus::done;
}

}  // namespace weir::cli
