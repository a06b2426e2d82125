#include "weir/experiments/slurm/cluster.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <charconv>
#include <sstream>

#include "weir/core/error.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::experiments {
namespace {

// On a full queue sbatch tries again by itself, for two minutes.
constexpr std::chrono::minutes kSlurmTimeout{5};

std::string slurm_program(const std::string& name) {
  const std::optional<std::filesystem::path> found = os::find_program(name);
  if (!found)
    throw MissingFeature(fmt::format(
        "there is no {} here; run this on the cluster's login node, or leave out --executor",
        name));
  return *found;
}

std::string ask_slurm(std::vector<std::string> arguments) {
  const std::string name = arguments[0];
  arguments[0] = slurm_program(name);
  const os::Captured answer =
      os::capture({.arguments = std::move(arguments)}, os::Deadline(kSlurmTimeout));
  if (answer.status != 0)
    throw RunError(fmt::format("{} failed: {}", name, boost::trim_copy(answer.errors)));
  return answer.output;
}

std::optional<size_t> number_after(const std::string& text, std::string_view name) {
  const size_t at = text.find(name);
  const size_t start =
      at == std::string::npos ? at : text.find_first_not_of(" =", at + name.size());
  size_t number = 0;
  if (start == std::string::npos ||
      std::from_chars(&text[start], text.data() + text.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

}  // namespace

SlurmCluster::SlurmCluster(std::string job_name, std::vector<std::string> sbatch_options,
                           int most_running)
    : job_name_(std::move(job_name)),
      sbatch_options_(std::move(sbatch_options)),
      most_running_(most_running) {
  slurm_program("sbatch");
}

size_t SlurmCluster::array_limit() const {
  const std::string settings = ask_slurm({"scontrol", "show", "config"});
  // The largest index is one less, and indices start at 0.
  const size_t size = number_after(settings, "MaxArraySize").value_or(0);
  if (size == 0)
    throw MissingFeature(
        "this cluster allows no job arrays; run the sweep inside one job, without --executor");
  return std::max<size_t>(1,
                          std::min(size, number_after(settings, "max_array_tasks").value_or(size)));
}

std::vector<QueuedTask> SlurmCluster::queue() const {
  // The states are named, or the user's SQUEUE_STATES could hide some.
  std::istringstream lines(ask_slurm({"squeue", "--noheader", "--array", "--all",
                                      "--states=PD,R,S,CF,CG,ST,RQ,RH,RF,RD,RS,SO,SI,SE",
                                      fmt::format("--user={}", ::getuid()), "--name=" + job_name_,
                                      "--format=%i|%K|%T|%r|%Z"}));
  std::vector<QueuedTask> tasks;
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> cells;
    boost::split(cells, line, boost::is_any_of("|"));
    if (cells.size() >= 5)
      tasks.push_back({cells[0],
                       std::filesystem::path(cells.back()).filename() / (cells[1] + ".json"),
                       cells[2], cells[3]});
  }
  return tasks;
}

void SlurmCluster::submit(const std::filesystem::path& batch, size_t tasks) const {
  // Slurm reads patterns in the whole path of its log. Its own messages are lost where that is so.
  const bool has_patterns = batch.string().find_first_of("%\\") != std::string::npos;
  os::write_file(batch / kTaskScript,
                 fmt::format("#!/bin/sh\nexec \"$1\" sweep-task \"$SLURM_ARRAY_TASK_ID.json\"{}\n",
                             has_patterns ? " >>\"$SLURM_ARRAY_TASK_ID.log\" 2>&1" : ""));
  std::vector<std::string> arguments{"sbatch", "--requeue"};
  arguments.insert(arguments.end(), sbatch_options_.begin(), sbatch_options_.end());
  // After the user's, since the sweep finds its jobs again by these.
  arguments.insert(arguments.end(),
                   {"--job-name=" + job_name_, "--chdir=" + batch.string(),
                    has_patterns ? "--output=/dev/null" : "--output=%a.log",
                    fmt::format("--array=0-{}{}", tasks - 1,
                                most_running_ == 0 ? "" : fmt::format("%{}", most_running_)),
                    batch / kTaskScript, os::own_program("bin/weir")});
  ask_slurm(std::move(arguments));
}

void SlurmCluster::cancel(const std::vector<std::string>& jobs) const {
  constexpr size_t kAtOnce = 1000;
  for (size_t first = 0; first < jobs.size(); first += kAtOnce) {
    std::vector<std::string> arguments{"scancel", "--quiet"};
    for (size_t i = first; i < std::min(jobs.size(), first + kAtOnce); ++i)
      arguments.push_back(jobs[i]);
    ask_slurm(std::move(arguments));
  }
}

}  // namespace weir::experiments
