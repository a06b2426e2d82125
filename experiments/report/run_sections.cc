#include "weir/experiments/report/run_sections.h"

#include "weir/formats/scenario_file.h"
#include "weir/formats/text/text.h"

namespace weir::experiments::report {

ShownRun::ShownRun(std::string title, formats::StoredRun stored)
    : name(std::move(title)),
      folder(std::move(stored.folder)),
      metrics(std::move(stored.metrics)),
      scenario(formats::load_scenario(folder / formats::kScenarioFile, {},
                                      formats::Workloads::may_be_none)
                   .scenario) {
  if (std::filesystem::exists(folder / formats::kIncidentsFile))
    incidents = read_incidents(folder, scenario, metrics);
  if (const std::optional<formats::Table> queues = table(formats::kQueuesFile))
    depths = read_depths(*queues);
}

std::optional<formats::Table> ShownRun::table(std::string_view file) const {
  if (!std::filesystem::exists(folder / file)) return std::nullopt;
  return formats::Table(folder / file);
}

// The lab is drawn thin over a broad simulation, so that both show where they coincide.
Series ShownRuns::series(size_t run, const std::string& name) const {
  return {name, is_pair && run == 0 ? "broad" : "line", colours.empty() ? run : colours[run]};
}

Blocks detail_sections(const ShownRuns& shown) {
  Blocks sections{time_section(shown),   topology_section(shown), queues_section(shown),
                  pauses_section(shown), flows_section(shown),    bandwidth_section(shown)};
  for (Json& each : sections) {
    if (!each.is_null() && !shown.which.empty())
      each["note"] = shown.which + ' ' + each["note"].get<std::string>();
  }
  return sections;
}

Json scenario_section(const ShownRuns& shown) {
  const size_t longest = std::min<size_t>(100'000, 600'000 / shown.runs.size());
  Blocks blocks;
  for (const ShownRun& run : std::span(shown.runs).first(shown.is_pair ? 1 : shown.runs.size())) {
    std::string text = formats::read_text_file(run.folder / formats::kScenarioFile);
    text.erase(0, text.starts_with(formats::kResolvedMarker) ? formats::kResolvedMarker.size() : 0);
    if (text.size() > longest)
      text = text.substr(0, text.rfind('\n', longest)) + "\n# The rest is in scenario.yaml.";
    blocks.push_back(folded(shown.which.empty() ? "With every default filled in"
                                                : run.name + ", with every default filled in",
                            {listing(text)}));
  }
  return section("Scenario", "", std::move(blocks));
}

}  // namespace weir::experiments::report
