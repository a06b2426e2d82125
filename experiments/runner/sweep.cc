#include "weir/experiments/runner/sweep.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "weir/experiments/report/page.h"
#include "weir/experiments/report/report.h"
#include "weir/experiments/runner/progress.h"
#include "weir/experiments/slurm/slurm_executor.h"
#include "weir/experiments/verdict.h"
#include "weir/formats/run_folder.h"
#include "weir/os/files.h"
#include "weir/os/trust.h"
#include "weir/os/wait.h"

namespace weir::experiments {
namespace fs = std::filesystem;
namespace {

// A kill loses no run, only this much indexing.
constexpr std::chrono::seconds kBetweenCommits{5};

os::OutputFile claim_results_file(const fs::path& folder, os::Force force) {
  const fs::path file = os::require_writable_folder(folder) / kResultsFile;
  os::FileKind kind{"results", "from a sweep"};
  // One with no checksum beside it is still known if the index gives the same text.
  if (force == os::Force::no && os::origin_of(file, kind) == os::Origin::foreign &&
      fs::exists(folder / kSweepFile)) {
    kind.recognise = [csv = SweepIndex(folder, false).results().csv()](std::string_view text) {
      return text == csv ? os::Origin::weir : os::Origin::changed;
    };
  }
  return {file, std::move(kind), force};
}

os::Fd claim_sweep_folder(const fs::path& folder) {
  const fs::path file = folder / ".sweep.lock";
  if (fs::exists(folder / formats::kRunFile) || fs::exists(folder / "sim" / formats::kRunFile))
    throw InputError(folder.string() + " holds a run; give the sweep a folder of its own");
  os::require_no_special_file(file);
  os::Fd lock(os::check(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666),
                        "write " + file.string()));
  // Some shared file systems have no locks, and then nothing can be told.
  for (int tries = 0; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       ++tries) {
    // The children of one that was killed may hold it for a moment.
    if (tries == 100)
      throw RunError(
          fmt::format("another sweep is running in {}; wait for it, or stop it", folder.string()));
    os::sleep_for(std::chrono::milliseconds(10));
  }
  return lock;
}

IndexedRun judge_run(const std::string& key, RunRecord record, const Plan::Setting& setting) {
  if (record.result.empty()) return {key, RunStatus::crashed, record.crash, 0, ""};
  const formats::Metrics metrics(record.result, "the run " + key);
  const Verdict verdict = judge({&metrics}, setting.expectations);
  if (!metrics.failure().empty())
    return {key, RunStatus::failed, metrics.failure(), record.seconds, std::move(record.result)};
  return {key, verdict.problems.empty() ? RunStatus::ok : RunStatus::unmet,
          fmt::to_string(fmt::join(verdict.problems, "; ")), record.seconds,
          std::move(record.result)};
}

}  // namespace

Sweep::Sweep(const fs::path& folder, bool keeps_details, os::Force force)
    : force_(force),
      results_file_(claim_results_file(folder, force)),
      report_file_(folder / kReportFile, report_kind(), force),
      lock_(claim_sweep_folder(folder)),
      index_(folder, true),
      store_(folder, keeps_details) {
  // Jobs outlive their submitter, on nodes whose locks this one may not see.
  if (!fs::exists(folder / kBatchesFolder))
    os::TemporaryFolder::remove_abandoned("", store_.staging());
}

SweepResults Sweep::run(const Plan& plan, const Executor& execute, bool restores_details) {
  index_.set_plan(plan);
  const std::set<std::string> finished = index_.finished();
  const std::set<std::string> stored = store_.keys();
  std::map<std::string, const Plan::Setting*> settings;  // by key
  std::vector<IndexedRun> unindexed;
  std::vector<RunRequest> missing;
  for (size_t i = 0; i < plan.runs.size(); ++i) {
    const std::string& key = plan.runs[i].key;
    const Plan::Setting& setting = plan.settings[i / plan.design.runs_of_setting()];
    if (key.empty() || !settings.emplace(key, &setting).second) continue;
    if (restores_details && !store_.has_details(key)) {
      store_.remove(key, force_);
    } else if (finished.contains(key)) {
      continue;
    } else if (stored.contains(key)) {
      os::throw_if_interrupted();
      if (unindexed.emplace_back(judge_run(key, store_.read(key), setting)).status !=
          RunStatus::crashed)
        continue;
      unindexed.pop_back();
      store_.remove(key, force_);
    }
    missing.push_back(plan.runs[i]);
  }

  // An earlier plan's would pass for this one's, if this is stopped.
  if (!missing.empty()) {
    results_file_.remove();
    report_file_.remove();
  }

  const auto is_for_ns3 = [](const RunRequest& order) {
    return !order.in_lab && order.simulator.engine == formats::EngineKind::ns3;
  };
  if (const auto in_ns3 = std::ranges::count_if(missing, is_for_ns3); in_ns3 > 0)
    fmt::print(stderr, "ns-3 makes {} of the runs.\n", in_ns3);

  auto last_commit = std::chrono::steady_clock::now();
  const auto commit = [&](bool is_forced) {
    if (!is_forced && std::chrono::steady_clock::now() < last_commit + kBetweenCommits) return;
    index_.add(std::exchange(unindexed, {}));
    last_commit = std::chrono::steady_clock::now();
  };
  try {
    SweepProgress progress(settings.size(), settings.size() - missing.size());
    const auto on_end = [&](const std::string& key) {
      progress.count(
          unindexed.emplace_back(judge_run(key, store_.read(key), *settings.at(key))).status >
          RunStatus::unmet);
      commit(false);
    };
    const auto on_wait = [&](const std::string& state) {
      progress.set_state(state);
      commit(false);
    };
    execute(store_, std::move(missing),
            {on_end, on_wait, [&](double runs) { progress.set_under_way(runs); }});
  } catch (const os::Interrupted&) {
    commit(true);
    fmt::print(stderr, "The same command goes on from here.\n");
    throw;
  }
  commit(true);
  store_.clear_staging();

  SweepResults results = index_.results();
  results_file_.write(results.csv());
  return results;
}

void Sweep::write_report(const SweepResults& results) const {
  report_file_.write(sweep_report(results));
}

}  // namespace weir::experiments
