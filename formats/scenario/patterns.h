// The readers of each kind of workload.
#pragma once

#include "weir/core/random.h"
#include "weir/formats/keys/workloads.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {

// More than one is a size sweep.
using Patterns = std::vector<std::shared_ptr<const Pattern>>;

struct WorkloadSource {
  const Setting& section;
  const Setting& root;
  const Scenario& scenario;
  bool pxn;
  std::vector<std::string>& warnings;
  bool must_run;  // or else it may be a stored run's, which has to open even if it could not end

  const Topology& topology() const { return scenario.topology; }
  RandomStream draws(Draw purpose) const {
    return {scenario.seed, purpose, scenario.workloads.size()};
  }
};

Patterns read_patterns(const WorkloadSource& source, const keys::OneCollective& key);
Patterns read_patterns(const WorkloadSource& source, const keys::TrainingJob& key);
Patterns read_patterns(const WorkloadSource& source, const keys::RankPrograms& key);
Patterns read_patterns(const WorkloadSource& source, const keys::Incast& key);
Patterns read_patterns(const WorkloadSource& source, const keys::Flows& key);
Patterns read_patterns(const WorkloadSource& source, const keys::Poisson& key);
Patterns read_patterns(const WorkloadSource& source, const keys::Requests& key);
Patterns read_patterns(const WorkloadSource& source, const keys::RealPrograms& key);
Patterns read_patterns(const WorkloadSource& source, const keys::RecordedRequests& key);

}  // namespace weir::formats
