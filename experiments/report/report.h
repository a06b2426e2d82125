// Each gives the text of one HTML file.
#pragma once

#include "weir/experiments/counters/counter_analysis.h"
#include "weir/experiments/sweep/results.h"
#include "weir/experiments/verdict.h"
#include "weir/formats/audit/finding.h"
#include "weir/formats/run_folder.h"

namespace weir::experiments {

// Of one run, or of a simulation followed by its lab.
std::string run_report(const std::string& title, const std::vector<formats::StoredRun>& runs);
// Of a sweep or a comparison.
std::string sweep_report(const SweepResults& results);
// Of what `weir check` has found, the worst first.
std::string audit_report(const std::string& title, const Verdict& verdict,
                         std::span<const formats::Finding> findings,
                         const std::vector<std::string>& notes);
// Of a recording, or of other saved counters.
std::string counters_report(const std::string& title, const CounterAnalysis& analysis);

}  // namespace weir::experiments
