#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "weir/core/workload/collectives/collective.h"
#include "weir/core/workload/script.h"

namespace weir {

// One iteration of a job whose ranks follow scripts.
class Training final : public Pattern {
 public:
  // A collective or a send, which scripts may make any number of times. Each of its ranks makes it
  // as often as the others of its group. It takes memory once, and so do calls that are equal.
  struct Call {
    CollectiveCall collective;
    std::vector<RankId> ranks;  // which `collective` divides into groups; none is in it twice
    // Calls with one number share their queue pairs. A rank makes their collectives one at a time,
    // and must make them in the same order as its peers.
    uint32_t communicator = 0;
    Parallelism parallelism = Parallelism::other;
    uint32_t tag = 0;  // sends that differ only in this can be under way together

    bool operator==(const Call&) const = default;
  };

  struct Settings {
    std::vector<Call> calls;
    std::vector<Script> scripts;  // no rank is in two
    CommunicatorSettings communicator;
    std::map<RankId, double> slowdowns{};  // of the stragglers' compute
    double jitter = 0;
  };

  explicit Training(Settings settings);

  WorkloadGraph build() const override;
  PatternSize bounds() const override;
  PatternTraits traits() const override;
  std::optional<std::string> find_deadlock(const RankNamer& name_of) const override;
  const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
  std::shared_ptr<const ScriptPlan> plan_;
};

}  // namespace weir
