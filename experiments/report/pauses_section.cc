#include "weir/core/telemetry/incident_log.h"
#include "weir/experiments/report/run_sections.h"

namespace weir::experiments::report {
namespace {

constexpr size_t kMostIncidents = 10;

}  // namespace

Json pauses_section(const ShownRuns& shown) {
  Choice runs("Run");
  for (const ShownRun& run : shown.runs) {
    if (!std::filesystem::exists(run.folder / formats::kIncidentsFile)) continue;
    std::vector<IncidentStory> stories = run.incidents;
    std::stable_partition(stories.begin(), stories.end(),
                          [](const IncidentStory& story) { return !story.pauses.empty(); });
    Choice incidents("Incident");
    for (const IncidentStory& story :
         std::span(stories).first(std::min(stories.size(), kMostIncidents)))
      incidents.add(story.heading,
                    {paragraph(story.account), pause_tree(story.port, story.pauses)});
    runs.add(
        run.name,
        {stories.empty()
             ? paragraph("No queue marked, paused, overflowed or passed its delay bound.")
             : incidents.json(),
         cut_note("worst", kMostIncidents, stories.size(),
                  stories.size() < kIncidentsKept ? "incidents" : "incidents that the run kept",
                  "`weir explain --all` lists them.")});
  }
  return section("Pauses",
                 "Where congestion began, and the ports that it paused, back towards the senders.",
                 {runs.json()});
}

}  // namespace weir::experiments::report
