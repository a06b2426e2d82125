#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"

namespace weir::formats {

// A result.json as figures with dotted names, in which list items go by their name:
// "fabric.drops", "workloads.job.completion_us". True and false are 1 and 0.
class Metrics {
 public:
  struct Workload {
    std::string name;
    std::string collective;  // each empty if it is none
    std::string sweep;
  };

  // Which ranks and links are slowest differs from run to run, so these are not among the values.
  struct SlowRank {
    std::string name;
    std::string workload;
    double compute_us;
    double over_mean;
  };
  struct SlowLink {
    std::string name;
    std::optional<double> queue_delay_p99_us;
    double utilisation;
    double pause_share;
    uint64_t drops;
  };

  // Throws InputError, naming `source`, if the text is not a result that this release can read.
  Metrics(std::string_view result_json, const std::string& source);
  // For the names alone.
  static Metrics of_empty_run(const Scenario& scenario);

  // Nothing if the run has no such figure, or did not get far enough to give it.
  std::optional<double> value(const std::string& name) const;
  // "drops" is short for "fabric.drops"; so too for `flows` and `controller`.
  std::optional<std::string> full_name(const std::string& name) const;
  std::string suggest(const std::string& name) const;

  void add_warning(std::string warning) { warnings_.push_back(std::move(warning)); }

  const std::map<std::string, std::optional<double>>& values() const { return values_; }
  const std::string& backend() const { return backend_; }
  const std::string& failure() const { return failure_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<Workload>& workloads() const { return workloads_; }
  const std::vector<std::string>& classes() const { return classes_; }
  const std::vector<SlowRank>& slowest_ranks() const { return slowest_ranks_; }
  const std::vector<SlowLink>& slowest_links() const { return slowest_links_; }
  bool is_partial() const { return value("partial") == 1.0; }

 private:
  std::map<std::string, std::optional<double>> values_;
  std::string backend_;
  std::string failure_;
  std::vector<std::string> warnings_;
  std::vector<Workload> workloads_;
  std::vector<std::string> classes_;
  std::vector<SlowRank> slowest_ranks_;
  std::vector<SlowLink> slowest_links_;
};

}  // namespace weir::formats
