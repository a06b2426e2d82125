#include "weir/experiments/slurm/slurm_executor.h"

#include <fmt/format.h>

#include <map>
#include <random>

#include "weir/core/error.h"
#include "weir/experiments/runs/hash.h"
#include "weir/experiments/slurm/cluster.h"
#include "weir/experiments/slurm/task_file.h"
#include "weir/experiments/wording.h"
#include "weir/os/files.h"
#include "weir/os/trust.h"
#include "weir/os/wait.h"

namespace weir::experiments {
namespace fs = std::filesystem;
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kMostLosses = 4;  // of one run
constexpr auto kLongestSilence = 15min;
constexpr std::chrono::days kLongestWaitForARun{7};
constexpr size_t kBatchDigits = 16;

// Only its script, and each task's orders and log.
void remove_batch(const fs::path& batch) {
  std::error_code still_in_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(batch, still_in_use)) {
    const fs::path& file = entry.path();
    const bool is_of_task =
        file.stem().string().find_first_not_of("0123456789") == std::string::npos &&
        (file.extension() == ".json" || file.extension() == ".log");
    if (is_of_task || file.filename() == kTaskScript) fs::remove(file, still_in_use);
  }
  ::rmdir(batch.c_str());
}

// Slurm's own commands keep a user's defaults in a folder of this name.
void remove_batches(const fs::path& batches) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(batches, absent)) {
    const std::string name = entry.path().filename();
    if (name.size() == kBatchDigits && name.find_first_not_of(kHexDigits) == std::string::npos &&
        !entry.is_symlink())
      remove_batch(entry);
  }
  ::rmdir(batches.c_str());
}

class SlurmSubmitter {
 public:
  SlurmSubmitter(const SlurmOptions& options, const RunStore& store, std::vector<RunRequest> orders,
                 const RunListener& listener)
      : store_(store),
        listener_(listener),
        batches_(store.root() / kBatchesFolder),
        cluster_("weir-" + short_hash(fs::canonical(store.root()).string()).substr(0, 8),
                 options.sbatch, options.most_running),
        array_limit_(cluster_.array_limit()),
        runs_per_job_(
            options.runs_per_job != 0
                ? options.runs_per_job
                : std::max<size_t>(1, (orders.size() + array_limit_ - 1) / array_limit_)) {
    for (RunRequest& order : orders) {
      const std::string key = order.key;
      waiting_[key].order = std::move(order);
    }
  }

  void run() {
    fmt::print(stderr,
               "The jobs are named {0}. They go on without this command; `scancel --name {0}` ends "
               "them.\n",
               cluster_.job_name());
    const Clock::time_point start = Clock::now();
    while (!waiting_.empty()) {
      look_after_jobs();
      listener_.on_wait(state_);
      if (Clock::now() > last_run_ + kLongestWaitForARun)
        throw RunError(fmt::format(
            "waited a week for any run to end ({}); the same command goes on waiting", state_));
      // A cluster's controller is shared, so a long sweep asks it rarely.
      if (!waiting_.empty())
        os::sleep_for(std::chrono::round<std::chrono::milliseconds>(
            std::clamp<Clock::duration>((Clock::now() - start) / 20, 500ms, 30s)));
    }
  }

 private:
  struct Waiting {
    RunRequest order;
    int losses = 0;
  };
  using Tasks = std::map<fs::path, std::vector<std::string>>;  // their keys, by file

  void look_after_jobs() {
    std::optional<std::vector<QueuedTask>> queue;
    try {
      queue = cluster_.queue();
      last_answer_ = Clock::now();
    } catch (const RunError& error) {
      state_ = error.what();
      if (Clock::now() > last_answer_ + kLongestSilence)
        throw RunError(state_ + "; that has lasted 15 minutes, and the same command tries again");
    }
    // After the queue was read, so that a task which has left it has left its runs too.
    collect();
    if (!queue) return;
    for (const auto& [file, keys] : std::exchange(tasks_, live_tasks(*queue))) {
      if (!tasks_.contains(file)) count_losses(file, keys);
    }
    submit_the_rest();
  }

  void collect() {
    for (const std::string& key : store_.keys()) {
      if (!waiting_.contains(key) || !store_.has(key)) continue;
      waiting_.erase(key);
      last_run_ = Clock::now();
      listener_.on_end(key);
    }
  }

  // It cancels those that are stuck, or that an earlier plan wanted.
  Tasks live_tasks(const std::vector<QueuedTask>& queue) {
    Tasks live;
    std::vector<std::string> useless;
    size_t running = 0;
    std::string reason;
    for (const QueuedTask& task : queue) {
      const auto known = tasks_.find(task.file);
      const auto& keys = live[task.file] =
          known != tasks_.end() ? known->second : keys_of_task(batches_ / task.file);
      const bool is_wanted =
          std::ranges::any_of(keys, [&](const std::string& key) { return waiting_.contains(key); });
      const bool is_running = task.state == "RUNNING" || task.state == "COMPLETING";
      if (task.is_stuck() || (!is_wanted && !is_running)) useless.push_back(task.job);
      running += is_running ? 1 : 0;
      if (!is_running && task.reason != "None") reason = fmt::format(" ({})", task.reason);
    }
    state_ = fmt::format("{} running, {} queued{}", counted(running, "job"), queue.size() - running,
                         reason);
    try {
      cluster_.cancel(useless);
    } catch (const RunError& error) {
      state_ += fmt::format("; {}", error.what());
    }
    return live;
  }

  void count_losses(const fs::path& file, const std::vector<std::string>& keys) {
    std::vector<std::string> lost;
    std::ranges::copy_if(keys, std::back_inserter(lost),
                         [&](const std::string& key) { return waiting_.contains(key); });
    // If it made some, it may only have run out of time, and never came to the rest.
    if (lost.size() != keys.size()) lost.resize(std::min<size_t>(lost.size(), 1));
    for (const std::string& key : lost) {
      if (++waiting_[key].losses < kMostLosses) continue;
      const std::string log = os::tail_of((batches_ / file).replace_extension("log"));
      store_.add_crash(
          key, waiting_[key].order.scenario(),
          fmt::format("{} jobs ended without it; {}", kMostLosses,
                      log.empty()
                          ? "the last wrote nothing, so check that the nodes see this folder"
                          : "the last said: " + log));
      waiting_.erase(key);
      listener_.on_end(key);
    }
  }

  void submit_the_rest() {
    std::set<std::string_view> covered;
    for (const auto& [file, keys] : tasks_) covered.insert(keys.begin(), keys.end());
    std::vector<std::vector<const RunRequest*>> tasks;
    bool is_full = true;
    for (const auto& [key, run] : waiting_) {
      if (covered.contains(key)) continue;
      // One that was lost twice may be what ends its job, and must not take others with it.
      const bool goes_alone = run.losses >= 2;
      if (is_full || goes_alone) tasks.emplace_back();
      tasks.back().push_back(&run.order);
      is_full = goes_alone || tasks.back().size() == runs_per_job_;
    }
    for (std::span rest(tasks); !rest.empty();) {
      const size_t count = std::min(rest.size(), array_limit_);
      if (!submit(rest.first(count))) return;
      rest = rest.subspan(count);
    }
  }

  // False if it has to be tried again later.
  bool submit(std::span<const std::vector<const RunRequest*>> tasks) {
    const fs::path batch =
        fmt::format("{:0{}x}", std::uniform_int_distribution<uint64_t>()(noise_), kBatchDigits);
    fs::create_directories(batches_ / batch);
    Tasks added;
    for (size_t i = 0; i < tasks.size(); ++i) {
      const fs::path file = batch / fmt::format("{}.json", i);
      write_task(batches_ / file, store_, tasks[i]);
      for (const RunRequest* order : tasks[i]) added[file].push_back(order->key);
    }
    try {
      cluster_.submit(batches_ / batch, tasks.size());
    } catch (const RunError& error) {
      state_ = error.what();
      // Any other failure may yet have queued the job, which then needs its files.
      const bool is_over_limit = state_.find("job submit limit") != std::string::npos ||
                                 state_.find("temporarily") != std::string::npos;
      if (is_over_limit) remove_batch(batches_ / batch);
      if (!tasks_.empty()) return false;
      if (!is_over_limit || tasks.size() == 1)
        throw RunError(state_ + "; pass what the cluster asks for with --sbatch");
      array_limit_ = tasks.size() / 2;
      return false;
    }
    tasks_.merge(added);
    return true;
  }

  const RunStore& store_;
  const RunListener& listener_;
  fs::path batches_;
  SlurmCluster cluster_;
  size_t array_limit_;
  size_t runs_per_job_;
  std::map<std::string, Waiting> waiting_;
  Tasks tasks_;
  std::string state_;
  Clock::time_point last_answer_ = Clock::now();
  Clock::time_point last_run_ = Clock::now();
  std::random_device noise_;
};

}  // namespace

Executor slurm_executor(SlurmOptions options) {
  return [options = std::move(options)](const RunStore& store, std::vector<RunRequest> orders,
                                        const RunListener& listener) {
    os::require_no_special_file(store.root() / kBatchesFolder);
    if (!orders.empty()) SlurmSubmitter(options, store, std::move(orders), listener).run();
    remove_batches(store.root() / kBatchesFolder);
  };
}

}  // namespace weir::experiments
