#pragma once

#include "weir/experiments/runs/executor.h"
#include "weir/experiments/sweep/index.h"
#include "weir/os/fd.h"
#include "weir/os/output.h"

namespace weir::experiments {

inline constexpr const char* kResultsFile = "results.csv";

// A sweep's folder, for one submitter at a time.
class Sweep {
 public:
  // Throws InputError if the folder holds other work that would be replaced, and RunError if
  // another submitter has it.
  Sweep(const std::filesystem::path& folder, bool keeps_details, os::Force force);

  // Makes the plan's runs that the folder lacks, and writes results.csv. With `restores_details`,
  // it also makes those again whose files were not kept, or have been deleted.
  SweepResults run(const Plan& plan, const Executor& execute, bool restores_details);
  void write_report(const SweepResults& results) const;

 private:
  os::Force force_;
  os::OutputFile results_file_;
  os::OutputFile report_file_;
  os::Fd lock_;
  SweepIndex index_;
  RunStore store_;
};

}  // namespace weir::experiments
