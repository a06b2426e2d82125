#pragma once

#include <map>
#include <optional>

#include "weir/core/workload/collectives/collective.h"
#include "weir/core/workload/script.h"

namespace weir {

// One iteration of a job whose ranks follow scripts.
class Training final : public Pattern {
 public:
  // A collective or a send, which scripts may make any number of times. Each of its ranks makes it
  // as often as the others of its group.
  struct Call {
    CollectiveCall collective;
    std::vector<RankId> ranks;  // which `collective` divides into groups
    // Calls with one number share their queue pairs, so a rank makes them all on one stream, and in
    // the same order as its peers.
    uint32_t communicator = 0;
    Parallelism parallelism = Parallelism::other;
  };

  struct Settings {
    std::vector<Call> calls;
    std::vector<Script> scripts;  // no rank is in two
    CommunicatorSettings communicator;
    std::map<RankId, double> slowdowns{};  // of the stragglers' compute
    double jitter = 0;
  };

  explicit Training(Settings settings) : settings_(std::move(settings)) {}

  WorkloadGraph build() const override;
  PatternSize bounds() const override;
  PatternTraits traits() const override;
  const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
};

}  // namespace weir
