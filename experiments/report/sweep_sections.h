// What the reports of comparisons and of sweeps share.
#pragma once

#include "weir/experiments/report/run_sections.h"
#include "weir/experiments/sweep/summary.h"

namespace weir::experiments::report {

// Each setting's throughput against its queue delay, with a line through those that none beats in
// both.
Json frontier_section(const Design& design, std::span<const SettingSummary> settings);
// `first` goes above its table.
Json ranking_section(const SweepResults& results, std::span<const SettingSummary> ranked,
                     Blocks first = {});
Json problems_section(const SweepResults& results);
// The sections of each setting's first run; or a warning, if its files are gone or damaged.
void add_first_runs(const SweepResults& results, const std::vector<size_t>& settings,
                    Blocks& sections, Verdict& verdict);

std::string comparison_page(const SweepResults& results);

}  // namespace weir::experiments::report
