// The sections that are drawn from run folders.
#pragma once

#include "weir/experiments/explain/incidents.h"
#include "weir/experiments/report/blocks.h"
#include "weir/experiments/report/queue_depths.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/table.h"

namespace weir::experiments::report {

inline constexpr const char* kWhatAgreementShows =
    "Both sides share one model of buffers, transport and rate control. Their agreement checks the "
    "eBPF programs, the wire formats, forwarding by Open vSwitch and the control path. It does not "
    "check that model, and it is not validation on hardware.";

struct ShownRun {
  // Throws InputError if its scenario is missing, or a file is damaged.
  ShownRun(std::string title, formats::StoredRun stored);
  // Nothing if the run did not keep that file.
  std::optional<formats::Table> table(std::string_view file) const;

  std::string name;
  std::filesystem::path folder;
  formats::Metrics metrics;
  Scenario scenario;
  std::vector<IncidentStory> incidents;  // the worst first
  QueueDepths depths;
};

// Runs of one fabric and one set of workloads.
struct ShownRuns {
  std::vector<ShownRun> runs;
  bool is_pair = false;  // a simulation and its lab, which are drawn over each other
  std::string which{};   // a sentence on which they are, if the report has more
  // By run, where they are not in the order of the report's other charts.
  std::vector<size_t> colours{};

  Series series(size_t run, const std::string& name) const;
};

Json time_section(const ShownRuns& shown);
Json topology_section(const ShownRuns& shown);
Json queues_section(const ShownRuns& shown);
// Several runs' queues on one chart.
Json overlaid_queues(const ShownRuns& shown);
Json pauses_section(const ShownRuns& shown);
Json flows_section(const ShownRuns& shown);
Json bandwidth_section(const ShownRuns& shown);
// The six sections.
Blocks detail_sections(const ShownRuns& shown);
Json scenario_section(const ShownRuns& shown);

}  // namespace weir::experiments::report
