#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "weir/core/workload/collectives/planning.h"
#include "weir/formats/scenario/extrapolations.h"
#include "weir/formats/scenario/patterns.h"

namespace weir::formats {

// Reads a workload's keys for NCCL, and plans its calls by them.
class CallPlanner {
 public:
  enum class Job : uint8_t { collective, training };

  CallPlanner(const WorkloadSource& source, Job job);

  // `section` is the workload, or one of its steps. `collective` is the key that names one.
  Choices read_choices(const Setting& section, const Setting& collective) const;
  CollectiveCall plan(const Setting& section, CollectiveCall call, Choices choices,
                      const std::vector<RankId>& ranks);
  // After the last call. It refuses the keys that none of them uses, and blames `cause`.
  CommunicatorSettings finish(const Setting& cause) const;

 private:
  uint32_t bare_channels(const CollectiveCall& call, const std::vector<RankId>& ranks) const;
  Time read_timeout() const;

  const WorkloadSource& source_;
  const std::optional<Calibration>& calibration_;
  Job job_;
  std::optional<uint32_t> channels_;
  Bytes window_;
  // By group size, stride and ranks.
  std::map<std::tuple<uint32_t, uint32_t, std::vector<RankId>>, GroupShape> shapes_;
  bool uses_pipes_ = false;
  bool uses_trees_ = false;
  bool may_use_window_ = false;
  Extrapolations beyond_fit_;
};

}  // namespace weir::formats
