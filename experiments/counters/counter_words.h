// What saved counters show, for people.
#pragma once

#include "weir/experiments/counters/counter_analysis.h"

namespace weir::experiments {

struct CounterFinding {
  std::string heading;
  std::vector<std::string> sentences;
};

CounterFinding describe(const CounterAnalysis& analysis, const Incident& incident);
// One sentence, that answers first.
std::string headline_of(const CounterAnalysis& analysis);
// Each of these is a list of lines.
std::vector<std::string> describe_sources(const CounterAnalysis& analysis);
std::vector<std::string> describe_nics(const CounterAnalysis& analysis);
std::vector<std::string> describe_gaps(const CounterAnalysis& analysis);

// All of it, with the first `most` incidents; with `port`, of those that it had a part in. Throws
// InputError if there is no such port.
std::string explain_counters(const CounterAnalysis& analysis, size_t most,
                             const std::optional<std::string>& port);

}  // namespace weir::experiments
