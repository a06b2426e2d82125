#include "weir/cli/study/sweep_options.h"

#include <fmt/format.h>

#include "weir/cli/common/force_option.h"
#include "weir/experiments/slurm/slurm_executor.h"

namespace weir::cli {

po::options_description sweep_options(int default_seeds) {
  po::options_description options = trial_options(default_seeds);
  options.add_options()("keep", text_value("all|summary")->default_value("all"),
                        "keep all of each run's files, or only its scenario and figures; giving "
                        "--keep all also repeats earlier runs that lack their files")(
      "executor", text_value("local|slurm")->default_value("local"), "where the runs are made")(
      "sbatch", po::value<Arguments>()->value_name("OPTION"),
      "passed on, as in --sbatch=--partition=cpu; may be repeated")(
      "runs-per-job", po::value<int>()->value_name("N"),
      "how many runs each Slurm job makes; by default as few as fit one job array");
  add_force_option(options);
  return options;
}

experiments::Executor executor_of(const Parsed& parsed) {
  const int jobs = job_count(parsed);
  if (parsed.choice("executor", std::array<std::string_view, 2>{"local", "slurm"}) == 0) {
    for (const char* option : {"sbatch", "runs-per-job"}) {
      if (parsed.has(option))
        throw InputError(
            fmt::format("--{} has no effect here; add --executor slurm, or leave it out", option));
    }
    return experiments::local_executor(jobs);
  }
  if (parsed.has("paired"))
    throw InputError("a lab cannot run on Slurm; leave out --paired or --executor");
  for (const std::string& option : parsed.list("sbatch")) {
    if (!option.starts_with('-'))
      throw InputError("--sbatch takes one whole option; write it like --sbatch=--time=30");
    for (const char* own :
         {"--array", "--job-name", "--chdir", "--output", "--wrap", "-a", "-J", "-D", "-o"}) {
      if (option.starts_with(own))
        throw InputError(fmt::format("the sweep sets sbatch's {} itself; leave it out", own));
    }
  }
  Arguments sbatch = parsed.list("sbatch");
  // First, so that the user's own can ask for more.
  if (const std::optional<int> threads = engine_request(parsed).threads)
    sbatch.insert(sbatch.begin(), fmt::format("--cpus-per-task={}", *threads));
  return experiments::slurm_executor(
      {sbatch,
       parsed.has("runs-per-job")
           ? static_cast<size_t>(parsed.number("runs-per-job", 1, experiments::kMostRuns))
           : 0,
       parsed.has("jobs") ? jobs : 0});
}

bool keeps_details(const Parsed& parsed) {
  return parsed.choice("keep", std::array<std::string_view, 2>{"all", "summary"}) == 0;
}

bool restores_details(const Parsed& parsed) {
  return !parsed.options["keep"].defaulted() && keeps_details(parsed);
}

}  // namespace weir::cli
