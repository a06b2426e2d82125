#pragma once

#include <set>

#include "weir/experiments/sweep/database.h"
#include "weir/experiments/sweep/results.h"

namespace weir::experiments {

inline constexpr int kSweepFormat = 1;
inline constexpr const char* kSweepFile = "sweep.db";

struct IndexedRun {
  std::string key;
  RunStatus status;
  std::string detail;
  double seconds;
  std::string result;
};

// A sweep's database: its last plan, and every run that any plan has made. docs/reference/sweeps.md
// has the tables. Only the submitter opens it.
class SweepIndex {
 public:
  // Throws InputError if it is damaged, another program's, or of a later format.
  SweepIndex(const std::filesystem::path& folder, bool may_write);

  void set_plan(const Plan& plan);
  void add(const std::vector<IndexedRun>& runs);
  // The keys of those that need not be made again.
  std::set<std::string> finished() const;
  SweepResults results() const;

 private:
  Database database_;
};

}  // namespace weir::experiments
