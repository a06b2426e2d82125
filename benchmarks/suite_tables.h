#pragma once

#include "weir/benchmarks/suite.h"

namespace weir::bench {

// In Markdown, as docs/measurements/model-tuning-results.md has them.
std::string suite_tables(const std::vector<SuiteEntry>& entries);

// Whether each backend orders the first four contenders alike, wherever either tells two apart.
struct Ranking {
  std::string table_rows;
  bool agrees;
};
inline constexpr size_t kRankedContenders = 4;
std::string ranking_header();
Ranking compare_rankings(const std::string& name, const std::string& goal,
                         const std::vector<Score>& sim, const std::vector<Score>& lab);

}  // namespace weir::bench
