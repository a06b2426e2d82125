#pragma once

#include <map>
#include <variant>

#include "weir/core/workload/collectives/collective.h"

namespace weir {

// One iteration of a training job. Each rank has a stream of compute and one of communication. A
// collective starts after the steps before it on both, and later compute waits for it unless it
// overlaps.
class Training final : public Pattern {
 public:
  struct Communication {
    CollectiveCall call;
    bool overlaps = false;
  };
  using Phase = std::variant<Time, Communication>;

  struct Settings {
    std::vector<RankId> ranks;
    std::vector<Phase> phases;
    CommunicatorSettings communicator;
    std::map<RankId, double> slowdowns;  // of the stragglers' compute
    double jitter = 0;
  };

  explicit Training(Settings settings) : settings_(std::move(settings)) {}

  WorkloadGraph build() const override;
  PatternSize bounds() const override;
  PatternTraits traits() const override;

 private:
  Settings settings_;
};

}  // namespace weir
