#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "weir/experiments/repeated_notes.h"
#include "weir/experiments/sweep/plan.h"
#include "weir/formats/results/metrics.h"

namespace weir::experiments {

enum class RunStatus : uint8_t {
  ok,
  unmet,    // an expectation
  failed,   // as by a stall
  crashed,  // and left no result
  refused,  // its setting is not a valid scenario
  pending,
};
inline constexpr auto kRunStatusNames =
    std::to_array<std::string_view>({"ok", "unmet", "failed", "crashed", "refused", "pending"});

// All of a sweep's runs, in the order of its design.
class SweepResults {
 public:
  struct Run {
    std::string key;
    uint64_t seed = 0;
    RunStatus status = RunStatus::pending;
    std::string detail;             // why, unless it is ok
    std::vector<double> figures{};  // by column; NaN, or missing from the end, where it has none
    std::vector<std::string> unfinished{};  // workloads

    bool was_stopped() const { return status <= RunStatus::unmet && !unfinished.empty(); }
    std::string_view status_name() const { return kRunStatusNames.at(static_cast<size_t>(status)); }
  };

  SweepResults(std::filesystem::path folder, Design design)
      : folder_(std::move(folder)), design_(std::move(design)) {}
  void add(Run run, const std::optional<formats::Metrics>& metrics);

  const std::filesystem::path& folder() const { return folder_; }
  const Design& design() const { return design_; }
  const std::vector<Run>& runs() const { return runs_; }
  const std::map<std::string, size_t>& columns() const { return columns_; }
  std::span<const Run> runs_of(size_t setting, bool in_lab = false) const;
  // "kmin=100KB, seed 3".
  std::string name_of_run(size_t position) const;
  // Whether every seed's run is there, and none failed.
  bool has_all_runs(size_t setting, bool in_lab = false) const;
  // Nothing if the run failed, lacks it, or was stopped before it was known.
  std::optional<double> value(const Run& run, const std::string& metric) const;
  // By seed. Empty unless every seed's run has it, since the rest would be a biased sample.
  std::vector<double> values(size_t setting, const std::string& metric, bool in_lab = false) const;
  // The first finished run, for the names of its workloads and classes.
  const std::optional<formats::Metrics>& sample() const { return sample_; }
  // The first few, each once, with the runs that gave it unless all did; and a count of the rest.
  std::vector<std::string> warnings() const;

  // A row for each run. It holds nothing that depends on when or where they were made.
  std::string csv() const;

 private:
  void add_warning(const RepeatedNote& note);

  std::filesystem::path folder_;
  Design design_;
  std::vector<Run> runs_;
  std::map<std::string, size_t> columns_;
  std::optional<formats::Metrics> sample_;
  struct Warning {
    RepeatedNote note;  // as the first run gave it
    size_t first_run;
    size_t runs = 1;
    bool differs_by_run = false;  // in its figures or places
  };
  std::vector<Warning> warnings_;
  size_t warnings_left_out_ = 0;
};

}  // namespace weir::experiments
