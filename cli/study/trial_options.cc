#include "weir/cli/study/trial_options.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/experiments/runs/executor.h"

namespace weir::cli {

po::options_description trial_options(int default_seeds) {
  po::options_description options = override_options();
  options.add_options()("seeds", po::value<int>()->default_value(default_seeds)->value_name("N"),
                        "run each on this many seeds, starting at the scenario's")(
      "jobs,j", po::value<int>()->value_name("N"),
      "make this many runs at a time, which share the cores; by default as many as fit");
  add_fast_option(options);
  add_engine_options(options);
  return options;
}

size_t seed_count(const Parsed& parsed) {
  return static_cast<size_t>(parsed.number("seeds", 1, 100'000));
}

int job_count(const Parsed& parsed) {
  return parsed.has("jobs") ? parsed.number("jobs", 1, 4096)
                            : experiments::jobs_that_fit(engine_request(parsed).threads);
}

experiments::Trials::Options trial_settings(const Parsed& parsed, const std::string& title) {
  experiments::Trials::Options options{.jobs = job_count(parsed), .engine = engine_request(parsed)};
  if (::isatty(STDERR_FILENO) != 0) {
    // The cursor goes back, so that whatever is printed next covers the count.
    options.on_progress = [title](size_t runs) {
      fmt::print(stderr, "\033[K{}: {} runs\r", title, runs);
    };
  }
  return options;
}

}  // namespace weir::cli
