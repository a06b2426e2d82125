#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "weir/experiments/runs/executor.h"
#include "weir/formats/progress_line.h"
#include "weir/formats/run_folder.h"
#include "weir/os/cores.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::experiments {
namespace fs = std::filesystem;
namespace {

// A run ends by itself, stalls included; this only keeps the wait from being endless.
constexpr std::chrono::days kRunTimeout{30};
constexpr int kBySignal = 128;

class RunProcess {
 public:
  RunProcess(const RunStore& store, RunRequest order, int cores)
      : store_(store),
        order_(std::move(order)),
        cores_(cores),
        scratch_(order_.key, store.staging()) {
    start();
  }

  const os::Process& process() const { return *process_; }
  const std::string& key() const { return order_.key; }

  double share_done() {
    share_done_ = formats::share_done_in(os::tail_of(log())).value_or(share_done_);
    return share_done_;
  }

  // Once the process has ended. False if it was killed, and has been given one more try.
  bool conclude() {
    const int status = *process_->exit_status();
    if (status > kBySignal && !std::exchange(is_second_try_, true)) {
      start();
      return false;
    }
    // A lab's status is also that of its verdict.
    if (order_.in_lab ? fs::exists(made() / formats::kResultFile) : status == 0) {
      store_.add(key(), made());
    } else {
      store_.add_crash(
          key(), order_.scenario(),
          fmt::format("it ended with status {}{}: {}", status,
                      status == kBySignal + SIGKILL ? ", and may have run out of memory" : "",
                      os::tail_of(log())));
    }
    return true;
  }

 private:
  fs::path made() const { return scratch_.path() / "run"; }
  fs::path log() const { return scratch_.path() / "log"; }

  void start() {
    fs::create_directory(made());
    os::write_file(made() / formats::kScenarioFile, order_.scenario());
    const os::Fd output(
        os::check(::open(log().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                  "write " + log().string()));
    os::Command command{.output = output.get(), .errors = output.get()};
    if (order_.in_lab) {
      const fs::path& home = lab_home_.emplace("weir-").path();
      // The scenario there has no run yet, and so would pass for a user's.
      command.arguments = {os::own_program("bin/weir"),     "lab", "run", "--force",
                           made() / formats::kScenarioFile, "-o",  made()};
      command.environment = {{"TMPDIR", home}, {"WEIR_STATE_DIR", home}};
    } else {
      command.arguments = order_.simulator.command(made(), cores_);
    }
    process_.emplace(command);
  }

  const RunStore& store_;
  RunRequest order_;
  int cores_;
  os::TemporaryFolder scratch_;
  std::optional<os::TemporaryFolder> lab_home_;  // apart, since a socket's path has to be short
  std::optional<os::Process> process_;
  bool is_second_try_ = false;
  double share_done_ = 0;
};

}  // namespace

int jobs_that_fit(std::optional<int> threads) {
  return std::max(1, os::usable_cores() / threads.value_or(1));
}

Executor local_executor(int jobs) {
  return
      [jobs](const RunStore& store, std::vector<RunRequest> orders, const RunListener& listener) {
        std::vector<std::unique_ptr<RunProcess>> running;
        auto next = orders.begin();
        const int side_by_side = std::clamp(static_cast<int>(orders.size()), 1, jobs);
        const int cores_each = std::max(1, os::usable_cores() / side_by_side);
        const auto fill = [&] {
          while (next != orders.end() && std::ssize(running) < jobs)
            running.push_back(std::make_unique<RunProcess>(store, std::move(*next++), cores_each));
        };
        const auto tell_progress = [&] {
          double runs = 0;
          for (const auto& run : running) runs += run->share_done();
          listener.on_progress(runs);
        };
        for (fill(); !running.empty();) {
          std::vector<const os::Process*> processes;
          processes.reserve(running.size());
          for (const auto& run : running) processes.push_back(&run->process());
          const auto ended =
              running.begin() + static_cast<ptrdiff_t>(os::wait_for_any(
                                    processes, os::Deadline(kRunTimeout), "a run", tell_progress));
          if (!(*ended)->conclude()) continue;
          const std::unique_ptr<RunProcess> done = std::move(*ended);
          running.erase(ended);
          fill();  // before the bookkeeping, so that no core waits for that
          listener.on_end(done->key());
        }
      };
}

}  // namespace weir::experiments
